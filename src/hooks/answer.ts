import { dirname, resolve } from "node:path";
import type { Decision } from "../core/decision.ts";
import type { Installation } from "../core/editor/guarded.ts";
import type { Place } from "../core/editor/place.ts";
import type { JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { matchesGlob } from "../core/policy/glob.ts";
import type { Policy } from "../core/policy/policy.ts";
import { plainName, visible } from "../core/text.ts";
import { UnknownSession } from "../gate/errors.ts";
import type { Gate } from "../gate/gate.ts";
import { keyOfSession } from "../gate/ids.ts";
import { openStore } from "../store/open.ts";
import { objectOf } from "./calls.ts";
import { Conversation, isFreshStart, sessionName } from "./conversation.ts";
import type { Deadline } from "./deadline.ts";
import type { Host } from "./hosts.ts";
import { type HookEvent, type ToolUse, textAt, toolUseOf } from "./payload.ts";
import { declaredRoots, findPolicy, isWithin, POLICY_NAME, placeOf, readPolicy, standInPolicy } from "./project.ts";
import { selfCommand } from "./self.ts";
import { isRegistered } from "./settings.ts";

export interface HookOptions {
  readonly registered: Host;
  readonly project?: string;
  readonly policy?: string;
  readonly state: string;
  readonly audit?: string;
  readonly hostMayAsk: boolean;
  /** What the person runs to answer an approval. */
  readonly approvalsCommand: string;
  readonly openGate: (policy: Policy) => Promise<Gate>;
}

/** Never an explicit allow, which would skip the host's own permission prompt. */
export const NO_OPINION = {};

/** The host's answer to an event. Throws for anything that must block. */
export async function answer(event: HookEvent, options: HookOptions, deadline: Deadline): Promise<object> {
  const { kind, payload } = event;
  if (kind === "idle") return NO_OPINION;
  if (event.problem) throw new Error(`the hook's payload cannot be read: ${event.problem}`);
  if (kind === undefined) throw new Error(`the payload is of no event that callgate knows (${plainName(event.name)})`);
  if (event.sessionId === undefined && event.host.name !== "copilot") throw new Error("the payload names no session");
  if (kind === "before" && isDecidedElsewhere(event, options)) return NO_OPINION;

  const place = placeOf(event);
  const named = options.policy ?? (options.project && resolve(options.project, POLICY_NAME));
  const stored = named && kind !== "prompt" ? undefined : await storedVars(event, options, deadline);
  // The agent can change folder, so a session keeps to the policy that it started with.
  const file = resolve(named ?? textAt(stored, "policy") ?? findPolicy(event, place));
  const { policy, files } = await deadline.run(() => readPolicy(file));
  // Copilot CLI may report a first prompt before the start, which then repeats it.
  if (kind === "prompt" && !stored && payload.sessionId && !payload.hookEventName) return NO_OPINION;

  if (kind === "before" && (await awaitsServerName(event, policy, options, deadline))) return NO_OPINION;

  const workspace = workspaceOf(event, options, dirname(file), place);
  const conversation = new Conversation(event, {
    gate: await deadline.wait(options.openGate(policy)),
    deadline,
    place,
    installation: installationOf(options, files, workspace),
    vars: objectOf({ workspace, policy: file, plans: event.host.plans ? [resolve(place.home, event.host.plans)] : [] }),
  });
  if (kind === "childStart" || kind === "childStop") await conversation.followChild();
  else await conversation.join();
  if (kind === "before") return decide(event, conversation, policy, options);
  if (kind === "after" || kind === "failed") await conversation.hearResult();
  const prompt = textAt(payload, "prompt", "initialPrompt", "initial_prompt");
  if (kind === "prompt" || (kind === "start" && prompt)) {
    await conversation.hearPrompt(prompt ?? "", event.sessionId !== undefined && !stored?.subagent);
  }
  return NO_OPINION;
}

/**
 * Taints the session of an event that could not be handled, and makes it private, as the event may have quoted any
 * file. One that is not open will be both when it is.
 */
export async function reportLoss(event: HookEvent, options: HookOptions, deadline: Deadline): Promise<void> {
  const gate = await deadline.run(() => options.openGate(standInPolicy()));
  const origin = "a report that could not be read";
  try {
    await deadline.run(() =>
      gate.observe({ session: sessionName(event), source: "report", origin, mayBePrivate: true }),
    );
  } catch (error) {
    if (!(error instanceof UnknownSession)) throw error;
  }
}

async function decide(
  event: HookEvent,
  conversation: Conversation,
  policy: Policy,
  options: HookOptions,
): Promise<object> {
  const use = toolUseOf(event);
  const second = secondEventOf(event, use);
  const identity = (): string => identityOf(use, policy);
  if (second === event.name && (await conversation.takeReceipt(identity()))) return NO_OPINION;

  const hostAsks = options.hostMayAsk && event.host.asks(event.name, event.payload);
  const decision = await conversation.decide(use, hostAsks ? "asked" : undefined);
  if (decision.allowed && second !== undefined && second !== event.name) await conversation.leaveReceipt(identity());
  if (decision.allowed) return NO_OPINION;
  const verdict = hostAsks && decision.needsApproval ? "ask" : "deny";
  return event.host.refusal(verdict, explain(decision, hostAsks, options), event.name);
}

function explain({ rule, reason, approval }: Decision, hostAsks: boolean, { approvalsCommand }: HookOptions): string {
  const cause = `callgate (${rule}): ${visible(reason)}`;
  if (hostAsks || !approval) return cause;
  return `${cause}. Ask the user to run \`${approvalsCommand}\` in their own terminal, then make exactly the same call again.`;
}

/** Cursor's more exact event for a call, which follows `preToolUse`. Only there can it ask, or name the server. */
function secondEventOf({ host }: HookEvent, { names: [name] }: ToolUse): string | undefined {
  if (host.name !== "cursor") return undefined;
  return name === "Shell" ? "beforeShellExecution" : name.startsWith("MCP:") ? "beforeMCPExecution" : undefined;
}

/** A call is decided once: a second decision would meet the first one's taint, and want a second approval. */
function isDecidedElsewhere(event: HookEvent, { project, registered }: HookOptions): boolean {
  if (project === undefined) return false;
  const { host, name } = event;
  if (host !== registered)
    return registered.name === "claude" && /^(?:cursor|copilot)$/.test(host.name) && isRegistered(project, host, name);
  return isFollowedBy("beforeShellExecution", event, project);
}

function isFollowedBy(second: string, event: HookEvent, project: string | undefined): boolean {
  if (project === undefined || event.name === second) return false;
  return secondEventOf(event, toolUseOf(event)) === second && isRegistered(project, event.host, second);
}

/**
 * An MCP call is left to the second event only if the policy needs the server's name, and that event will come.
 * Cursor's cloud agents never send it, and do not report a session's start either.
 */
async function awaitsServerName(
  event: HookEvent,
  policy: Policy,
  options: HookOptions,
  deadline: Deadline,
): Promise<boolean> {
  if (!isFollowedBy("beforeMCPExecution", event, options.project)) return false;
  if (!toolPatterns(policy).some((pattern) => pattern.includes("__"))) return false;
  return (await storedVars(event, options, deadline))?.sawStart === true;
}

/** The same for both reports of a call, unless the second has a name of which the policy says more. */
function identityOf({ names, input }: ToolUse, policy: Policy): string {
  const patterns = toolPatterns(policy).filter((pattern) => names.some((name) => matchesGlob(pattern, name)));
  return canonicalJson([names[0], patterns, names[0] === "Shell" ? (input.command ?? null) : input]);
}

function toolPatterns({ document }: Policy): string[] {
  return [...Object.keys(document.tools), ...(document.rules ?? []).flatMap(({ tools }) => tools ?? [])];
}

async function storedVars(
  event: HookEvent,
  { state }: HookOptions,
  deadline: Deadline,
): Promise<JsonObject | undefined> {
  const store = await deadline.run(() => openStore(state, () => standInPolicy().sessionMs));
  return (await deadline.run(() => store.load(keyOfSession(sessionName(event)))))?.vars;
}

/** `cwd` counts only at a fresh start, before the agent could change it. A home folder is no workspace. */
function workspaceOf(event: HookEvent, { project }: HookOptions, policyFolder: string, { cwd, home }: Place): string[] {
  const isProject = (folder: string): boolean => !isWithin(home, folder);
  const told = [...(project ? [project] : []), ...declaredRoots(event)].map((root) => resolve(root)).filter(isProject);
  if (told.length > 0) return [...new Set(told)];
  const usesCwd = isFreshStart(event) && !(isWithin(cwd, policyFolder) && isProject(policyFolder));
  return [usesCwd ? cwd : policyFolder].filter(isProject);
}

function installationOf(
  { state, audit, project }: HookOptions,
  policyFiles: string[],
  workspace: string[],
): Installation {
  return {
    projects: [...new Set([...workspace, ...(project ? [resolve(project)] : [])])],
    own: [
      ...policyFiles.map((file) => [file, "the policy or a file that it imports"] as const),
      ...(state.includes("://") ? [] : [[resolve(state), "callgate's state"] as const]),
      ...(audit ? [[resolve(audit), "the audit log"] as const] : []),
      [selfCommand().at(-1) ?? "", "callgate's own program"],
    ],
  };
}
