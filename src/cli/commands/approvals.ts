export const help = "Usage: callgate approvals";

export async function run(): Promise<number> {
  throw new Error("approvals is not built yet");
}
