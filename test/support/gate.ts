import { parseJson } from "../../src/core/json/read.ts";
import { loadPolicy } from "../../src/core/policy/load.ts";
import { Gate } from "../../src/gate/gate.ts";
import { MemoryStore } from "../../src/store/memory.ts";

/** `files` stands in for the disk, by base name. */
export function policyOf(text, files = {}, served = undefined) {
  const readText = (path) => {
    const found = files[path.split("/").pop()];
    if (found === undefined) throw new Error(`${path}: no such file`);
    return typeof found === "string" ? found : JSON.stringify(found);
  };
  return loadPolicy({ file: "policy.yaml", text, readText, served });
}

/** A value as it would arrive over the wire. */
export const wire = (value) => parseJson(JSON.stringify(value));

export const verdict = (decision) => (decision.allowed ? "allow" : decision.needsApproval ? "ask" : "deny");

/** A gate on the memory store, which answers synchronously, with shorthands for its own session. */
export function gateOf(text, { files = {}, ...options } = {}) {
  const policy = policyOf(text, files);
  const gate = new Gate({ policy, store: new MemoryStore(() => policy.sessionMs), ...options });
  const route = (name, args = {}, params = {}) => gate.route({ call: wire({ name, arguments: args }), ...params });
  return {
    gate,
    route,
    /** The verdict and rule, such as "ask tainted-write", or just "allow". */
    outcome: (name, args = {}, params = {}) => {
      const decision = route(name, args, params);
      return decision.allowed ? "allow" : `${verdict(decision)} ${decision.rule}`;
    },
    say: (source, content, params = {}) => gate.observe({ source, content: wire(content), ...params }),
    result: (tool, content, params = {}) => gate.observe({ source: "tool", tool, content: wire(content), ...params }),
    taint: (params = {}) => gate.markTainted(params),
  };
}
