import { answerLines } from "./loop.ts";

// The least that a Node program can do for a request: parse it, and answer without deciding.
answerLines((line) => `{"jsonrpc":"2.0","id":${JSON.parse(line).id},"result":{}}\n`);
