import type { Call } from "../call.ts";
import type { Inspection } from "../inspection.ts";
import type { Tool } from "../policy/tool.ts";
import { hasSeenLink } from "../session/observe.ts";
import { plainName } from "../text.ts";
import { allowIfProblem, saidByUser } from "./provenance.ts";
import type { Scene } from "./request.ts";

const MOST_NAMES_SHOWN = 8;

/** The checks that only a tainted session has. */
export function checkAfterTaint(scene: Scene, tool: Tool, call: Call, inspection: Inspection): void {
  // Before `allowIf`, whose own guards add to the links.
  const leak = tool.effect === "read" && inspection.links.length > 0 ? leakProblem(scene, tool, call, inspection) : "";
  const problem = writeProblem(scene, tool, call, inspection);
  if (problem !== "") {
    const verdict = tool.whenTainted === "deny" ? "deny" : "ask";
    inspection.findings.push({ verdict, rule: "tainted-write", reason: `${problem}${cause(scene)}` });
  }
  if (leak !== "") inspection.findings.push({ verdict: "ask", rule: "data-leak", reason: `${leak}${cause(scene)}` });
}

function cause({ taintedBy }: Scene): string {
  return `: the session is tainted by ${taintedBy}`;
}

function writeProblem(scene: Scene, tool: Tool, call: Call, inspection: Inspection): string {
  const { whenTainted } = tool;
  if (whenTainted === "allow") return "";
  if (whenTainted === "deny") return "this tool works only in a clean session";
  if (whenTainted === "ask") return "approval is needed";
  const untrusted = allowIfProblem(scene, tool, call, whenTainted, inspection)?.untrusted;
  if (!untrusted) return "";
  if (untrusted.length === 0) return "approval is needed, as no argument has a trusted source";
  const names = untrusted.slice(0, MOST_NAMES_SHOWN).map((name) => {
    return `argument \`${plainName(name)}\`${whenTainted.get(name)?.text ? " or a link in it" : ""}`;
  });
  return `approval is needed, as there is no trusted source for ${names.join(", ")}`;
}

/** A link can carry data out in its host, path or query, unless somebody other than the model wrote all of it. */
function leakProblem(scene: Scene, tool: Tool, call: Call, { links }: Inspection): string {
  const { session } = scene;
  for (const { url, listed } of links) {
    if (session.privateBy === undefined && (listed || !tool.asksForNewHosts)) continue;
    if (hasSeenLink(session, url) || session.trust.vouches("trusted", url, "plain")) continue;
    if (Object.entries(call.arguments).some(([name, value]) => value === url && saidByUser(scene, name))) continue;
    return session.privateBy === undefined
      ? "approval is needed, as the link is new and its host is not listed"
      : `approval is needed, as the link is new and could carry out private data (${session.privateBy})`;
  }
  return "";
}
