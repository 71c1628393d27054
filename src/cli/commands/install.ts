export const help = "Usage: callgate install";

export async function run(): Promise<number> {
  throw new Error("install is not built yet");
}
