import { preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm/nodejs";
import { type Rule, serveEngine } from "./engine.ts";

const principal = { type: "Agent", id: "agent" };
const action = { type: "Action", id: "call" };
const ANY = "(principal, action, resource)";

serveEngine((name, tool, domains) => {
  // Cedar has no third verdict, so an ask is a `forbid` that is known by its id. The first that applies is reported.
  const forbidden = new Map<Rule, string>([
    ["not-in-allowlist", "!context.listed"],
    ["arguments", "!context.wellTyped"],
  ]);
  for (const type of Object.values(tool.args)) {
    if (type.type === "int") {
      forbidden.set("arguments", `!context.wellTyped || context.amount < ${type.min} || context.amount > ${type.max}`);
    } else if (type.type === "url") {
      const hosts = domains.map((domain) => `context.host == "${domain}" || context.host like "*.${domain}"`);
      forbidden.set("url", `!(${hosts.join(" || ")})`);
    }
  }
  if (tool.effect === "destructive") forbidden.set("destructive", "true");
  if (tool.effect === "write") forbidden.set("tainted-write", "context.tainted");

  const staticPolicies: Record<string, string> = { ok: `permit ${ANY};` };
  for (const [rule, condition] of forbidden) staticPolicies[rule] = `forbid ${ANY} when { ${condition} };`;
  const parsed = preparsePolicySet(name, { staticPolicies });
  if (parsed.type === "failure") throw new Error(JSON.stringify(parsed.errors));

  const rules = [...forbidden.keys()];
  const resource = { type: "Tool", id: name };
  return (context) => {
    const answer = statefulIsAuthorized({
      principal,
      action,
      resource,
      context,
      preparsedPolicySetId: name,
      entities: [],
    });
    if (answer.type === "failure") throw new Error(JSON.stringify(answer.errors));
    const { decision, diagnostics } = answer.response;
    return decision === "allow" ? "ok" : (rules.find((rule) => diagnostics.reason.includes(rule)) as Rule);
  };
});
