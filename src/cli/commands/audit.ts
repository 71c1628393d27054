export const help = "Usage: callgate audit";

export async function run(): Promise<number> {
  throw new Error("audit is not built yet");
}
