export const help = "Usage: callgate hook";

export async function run(): Promise<number> {
  throw new Error("hook is not built yet");
}
