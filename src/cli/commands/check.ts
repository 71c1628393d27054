export const help = "Usage: callgate check";

export async function run(): Promise<number> {
  throw new Error("check is not built yet");
}
