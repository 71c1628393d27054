import { PolicyEngine, type PolicyRule } from "@microsoft/agent-governance-sdk";
import { type Rule, serveEngine } from "./engine.ts";

serveEngine((name, tool, domains) => {
  const rules: PolicyRule[] = [];
  // An expression is parsed again at each use, so a condition is an object wherever equality is enough.
  const add = (rule: Rule, ruleAction: PolicyRule["ruleAction"], condition: PolicyRule["condition"]): void => {
    rules.push({ name: rule, ruleAction, condition, priority: -rules.length });
  };
  add("not-in-allowlist", "deny", { listed: false });
  add("arguments", "deny", { wellTyped: false });
  const types = Object.values(tool.args);
  for (const type of types) {
    if (type.type === "int") add("arguments", "deny", `amount < ${type.min} or amount > ${type.max}`);
    if (type.type === "url") add("url", "deny", `host not in [${domains.map((domain) => `'${domain}'`).join(", ")}]`);
  }
  if (tool.effect === "destructive") add("destructive", "require_approval", undefined);
  if (tool.effect === "write") add("tainted-write", "require_approval", { tainted: true });

  const engine = new PolicyEngine();
  engine.loadPolicy({ name, rules, default_action: "allow" });
  return (context) => {
    // Its conditions cannot test a suffix, so a subdomain is given as the listed domain that it lies under.
    if (context.host !== "")
      context.host = domains.find((domain) => context.host.endsWith(`.${domain}`)) ?? context.host;
    return (engine.evaluatePolicy("agent", context).matchedRule ?? "ok") as Rule;
  };
});
