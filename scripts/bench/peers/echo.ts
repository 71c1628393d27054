import { answerLines } from "./loop.ts";

answerLines((line) => {
  const { id, params } = JSON.parse(line);
  return `${JSON.stringify({ jsonrpc: "2.0", id, result: params })}\n`;
});
