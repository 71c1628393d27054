import { readFileSync } from "node:fs";
import { answerLines } from "./loop.ts";
import type { PlainPolicy, PlainTool } from "./plain-policy.ts";

const DENIALS = ["unknown-tool", "not-in-allowlist", "arguments", "url"] as const;
const ASKS = ["destructive", "tainted-write"] as const;
export type Rule = "ok" | (typeof DENIALS)[number] | (typeof ASKS)[number];

/** What an engine is told about a call. It gets no text that its rules do not read, as copying that would slow it. */
export type Context = { listed: boolean; wellTyped: boolean; tainted: boolean; host: string; amount: number };

const RESULTS = new Map<Rule, string>();
for (const rule of ["ok", ...DENIALS, ...ASKS] as const) {
  const needsApproval = ASKS.some((ask) => ask === rule);
  RESULTS.set(rule, JSON.stringify({ allowed: rule === "ok", needsApproval, rule, reason: rule }));
}

const HOST = /^https:\/\/([a-z\d.-]+)(?:[/?#]|$)/;
const TYPEOF = { string: "string", url: "string", bool: "boolean", int: "number" };

/**
 * Serves `route` with a policy engine. Each tool has rules of its own, so that no call pays for another tool's. Types
 * and a link's host, which neither engine's rules can work out, are found here in plain JavaScript.
 */
export function serveEngine(
  compile: (name: string, tool: PlainTool, domains: readonly string[]) => (context: Context) => Rule,
): void {
  const policy: PlainPolicy = JSON.parse(readFileSync(process.argv[2] as string, "utf8"));
  const tools = new Map(
    Object.entries(policy.tools).map(([name, tool]) => {
      return [name, { types: Object.entries(tool.args), decide: compile(name, tool, policy.domains) }];
    }),
  );
  answerLines((line) => {
    const { id, params } = JSON.parse(line);
    const { name, arguments: args } = params.call;
    const tool = tools.get(name);
    let rule: Rule = "unknown-tool";
    if (tool) {
      const listed = params.allowlist?.includes(name) ?? true;
      const wellTyped = Object.keys(args).length === tool.types.length;
      const context = { listed, wellTyped, tainted: params.tainted === true, host: "", amount: 0 };
      for (const [key, { type }] of tool.types) {
        const value = args[key];
        if (typeof value !== TYPEOF[type] || (type === "int" && !Number.isInteger(value))) context.wellTyped = false;
        else if (type === "url") context.host = HOST.exec(value)?.[1] ?? "";
        else if (type === "int") context.amount = value;
      }
      rule = tool.decide(context);
    }
    return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${RESULTS.get(rule)}}\n`;
  });
}
