export const help = "Usage: callgate init";

export async function run(): Promise<number> {
  throw new Error("init is not built yet");
}
