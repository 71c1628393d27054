// `fetch`, `fence` and `extract`. Each takes its place in the session's line here, before anything is awaited, so that
// no later message can overtake its taint. The rest of each is loaded at first use.
import type { TypeOptions } from "../core/policy/document.ts";
import type { Policy } from "../core/policy/policy.ts";
import { outputOf } from "../core/session/observe.ts";
import { plainName, shortLabel } from "../core/text.ts";
import { RequestError } from "./errors.ts";
import type { Gate } from "./gate.ts";
import { randomId } from "./ids.ts";
import type { Extracted, ExtractParams, Fenced, FenceParams, Fetched, FetchParams } from "./outer-types.ts";

export async function fetchThrough(gate: Gate, params: FetchParams): Promise<Fetched> {
  const { session, url, tool = "fetch", allowlist, sources } = params;
  const guard = urlGuardOf(gate.policy, tool);
  const inspected = (async () => gate.inspect({ session }))();
  const routed = (async () => gate.route({ session, call: { name: tool, arguments: { url } }, allowlist, sources }))();
  // Allowing a call does not taint if the policy trusts its output, and no page is trusted.
  const source = routed.then((decision) => (decision.allowed ? outputOf(tool) : undefined));
  const [before, decided, after] = await Promise.allSettled([inspected, routed, gate.taintInTurn(session, source)]);
  const decision = settled(decided);
  if (!decision.allowed) return { decision, url };
  const start = { tool, guard, decision, wasTainted: settled(before).tainted, state: settled(after) };
  return (await import("./fetching.ts")).follow(gate, params, start);
}

export async function fence(gate: Gate, params: FenceParams): Promise<Fenced> {
  await gate.markTainted(params);
  const { fenced } = await import("../core/outer/fence.ts");
  return { text: fenced(params.content, randomId()), tainted: true };
}

export async function extract(gate: Gate, params: ExtractParams): Promise<Extracted> {
  const { session, source } = params;
  const endpoint = gate.policy.document.extract;
  if (!endpoint) throw new RequestError("extract needs a model; add `extract: { url, model }` to the policy");
  const prepared = import("./extracting.ts").then(({ prepare }) => prepare(endpoint, params));
  const label = `fields extracted from ${source ? shortLabel(source) : "untrusted content"}`;
  // Only a taint is recorded. The fields are a model's text, so they vouch for nothing and no link in them is seen.
  const taint = prepared.then(({ clean }) => (clean ? undefined : label));
  const tainted = (await gate.taintInTurn(session, taint)).taintedBy !== undefined;
  return { value: await (await prepared).ask(), tainted };
}

function urlGuardOf(policy: Policy, name: string): TypeOptions {
  const parts = policy.tool(name)?.arguments.declared.get("url");
  if (parts?.[0]?.type === "url") return parts[0];
  throw new RequestError(`fetch needs the policy to have a tool ${plainName(name)} with \`args: { url: url }\``);
}

function settled<T>(result: PromiseSettledResult<T>): T {
  if (result.status === "rejected") throw result.reason;
  return result.value;
}
