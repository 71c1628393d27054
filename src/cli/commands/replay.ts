export const help = "Usage: callgate replay";

export async function run(): Promise<number> {
  throw new Error("replay is not built yet");
}
