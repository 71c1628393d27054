import { PolicyEngine, type PolicyRule } from "@microsoft/agent-governance-sdk";
import { type Rule, serveEngine } from "./engine.ts";

// Its users load their policies into one engine, which goes through them all. An engine for each tool is the most that
// can be done to spare it work.
const shared = process.argv.includes("--one-engine") ? new PolicyEngine() : undefined;
let first = true;

serveEngine((name, tool, domains) => {
  const rules: PolicyRule[] = [];
  // An expression is parsed again at each use, so a condition is an object wherever equality is enough.
  const add = (rule: Rule, ruleAction: PolicyRule["ruleAction"], condition: string | object): void => {
    const own = typeof condition === "string" ? `tool == '${name}' and ${condition}` : { tool: name, ...condition };
    const isCommon = rule === "not-in-allowlist" || (rule === "arguments" && typeof condition === "object");
    if (shared && isCommon && !first) return;
    const priority = -["not-in-allowlist", "arguments", "url", "destructive", "tainted-write"].indexOf(rule);
    rules.push({
      name: rule,
      ruleAction,
      priority,
      condition: (shared && !isCommon ? own : condition) as PolicyRule["condition"],
    });
  };
  add("not-in-allowlist", "deny", { listed: false });
  add("arguments", "deny", { wellTyped: false });
  for (const type of Object.values(tool.args)) {
    if (type.type === "int")
      for (const test of [`< ${type.min}`, `> ${type.max}`]) add("arguments", "deny", `amount ${test}`);
    if (type.type === "url") add("url", "deny", `host not in [${domains.map((domain) => `'${domain}'`).join(", ")}]`);
  }
  if (tool.effect === "destructive") add("destructive", "require_approval", { listed: true });
  if (tool.effect === "write") add("tainted-write", "require_approval", { tainted: true });
  first = false;

  const engine = shared ?? new PolicyEngine();
  engine.loadPolicy({ name, rules, default_action: "allow" });
  return (context) => {
    // Its conditions cannot test a suffix, so a subdomain is given as the listed domain that it lies under.
    if (context.host !== "") {
      context.host = domains.find((domain) => context.host.endsWith(`.${domain}`)) ?? context.host;
    }
    return (engine.evaluatePolicy("agent", shared ? { ...context, tool: name } : context).matchedRule ?? "ok") as Rule;
  };
});
