export const help = "Usage: callgate mcp";

export async function run(): Promise<number> {
  throw new Error("mcp is not built yet");
}
