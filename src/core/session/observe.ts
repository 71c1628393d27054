import type { Files } from "../guards/path.ts";
import { sha256 } from "../hash.ts";
import { JsonError, parseJson } from "../json/read.ts";
import { type Json, textsIn } from "../json/value.ts";
import { LIMITS } from "../limits.ts";
import { valuesAt } from "../policy/fields.ts";
import type { Policy } from "../policy/policy.ts";
import type { Tool } from "../policy/tool.ts";
import { detached, plainName, shortLabel } from "../text.ts";
import { BARRIER } from "../trust/borders.ts";
import { linkKey } from "../trust/links.ts";
import { linksMentioned } from "../trust/seen-links.ts";
import { type Grant, numberText } from "../trust/trust.ts";
import { isEcho, withoutWritten } from "../trust/written.ts";
import type { MessageEvent, SessionEvent } from "./events.ts";
import type { Session } from "./session.ts";

/** Something that entered the model's context. `report` is the host's word that it was untrusted. */
export interface Observation {
  readonly source: MessageEvent["source"];
  readonly content?: Json;
  readonly tool?: string;
  readonly isError?: boolean;
  /** Where the content came from. If it is a URL, relative links resolve against it. */
  readonly origin?: string;
  /** The session whose model wrote the content. It is then a model's text, whichever role it takes here. */
  readonly from?: string;
  /** For content that no tool gave, and that may be the same as what a private tool gives. */
  readonly mayBePrivate?: boolean;
}

interface Assessment {
  readonly taintedBy?: string;
  readonly grants?: readonly Grant[];
  readonly note?: string;
}

/** What tainted a session, when the host did not say. */
export const REPORTED = "untrusted content";

export function outputOf(tool: string): string {
  return `the output of ${detached(plainName(tool))}`;
}

export function hasSeenLink(session: Session, link: string): boolean {
  const key = session.seenLinks.size > 0 ? linkKey(link) : undefined;
  return key !== undefined && session.seenLinks.has(hashLink(key));
}

function hashLink(key: string): string {
  return sha256(key).slice(0, 24);
}

/** The events that an observation causes. */
export function observe(policy: Policy, session: Session, observation: Observation, files: Files): SessionEvent[] {
  const tool = observation.source === "tool" ? policy.tool(observation.tool ?? "") : undefined;
  const { taintedBy, grants = [], note } = assess(policy, session, observation, tool, files);
  const fresh = grants.filter((grant) => grant.text !== "" && !session.trust.holds(grant));
  const fits = session.trust.hasRoomFor(fresh.reduce((sum, grant) => sum + grant.text.length, 0));
  const origin = observation.tool ?? observation.origin;

  const events: SessionEvent[] = [];
  if (taintedBy !== undefined) events.push({ type: "taint", source: taintedBy });
  if (tool?.private === true) events.push({ type: "private", source: outputOf(observation.tool ?? "") });
  if (observation.mayBePrivate && policy.hasPrivateTools)
    events.push({ type: "private", source: shortLabel(origin ?? REPORTED) });
  events.push({
    type: "message",
    source: observation.source,
    origin: origin === undefined ? undefined : shortLabel(origin),
    taints: taintedBy !== undefined,
    vouches: fits && grants.length > 0,
    note: fits ? note : "the session's trusted text is at its bound",
    content: fits && fresh.length > 0 ? fresh.map((grant) => unwritten(grant, session)) : undefined,
  });
  const links = policy.usesSeenLinks || session.privateBy !== undefined ? newLinks(session, observation, tool) : [];
  if (links.length > 0) events.push({ type: "seen", links });
  return events;
}

/** Prose can repeat what the model said. A field's value cannot: that is what the policy promises of it. */
function unwritten(grant: Grant, { written }: Session): Grant {
  return grant.by === "user" || grant.match === "value"
    ? grant
    : { ...grant, text: withoutWritten(grant.text, written) };
}

function assess(
  policy: Policy,
  session: Session,
  { source, content = null, tool: name, isError, origin, from }: Observation,
  tool: Tool | undefined,
  files: Files,
): Assessment {
  if (source === "report") return { taintedBy: origin ? shortLabel(origin) : REPORTED };
  if (source === "model") return {};
  if (source === "user" && !policy.trustsUser) return { taintedBy: "user input, which this policy does not trust" };
  const taintedBy = source === "tool" && !tool?.trustedOutput ? outputOf(name ?? "a-tool") : undefined;
  if (from !== undefined) return { taintedBy, note: "another session's model wrote it" };
  if (isError) return { taintedBy, note: "an error vouches for nothing" };
  if (source !== "tool") return { grants: [{ by: "user", match: "words", text: proseOf(content) }] };
  if (!tool) return { taintedBy };

  if (tool.trustedOutput) {
    if (session.distrustsAll || session.distrusted.has(name ?? "")) {
      return { note: "the tool may be repeating untrusted text that the model gave it" };
    }
    return { grants: [{ by: "tool", match: "words", text: proseOf(structured(content)) }] };
  }
  const result = tool.trustedFields.length > 0 ? structured(content) : null;
  const inspection = { vars: session.vars, files, findings: [], links: [] };
  const grants = tool.trustedFields.flatMap((field) =>
    valuesAt(field, result, inspection).flatMap((value): Grant[] => {
      const text = typeof value === "string" || typeof value === "boolean" ? String(value) : numberText(value);
      if (text === undefined || (field.match !== "value" && session.distrustsAll)) return [];
      return [{ by: "tool", match: field.match, for: field.for, text }];
    }),
  );
  return { taintedBy, grants };
}

/** Tools often return JSON as text. */
function structured(content: Json): Json {
  if (typeof content !== "string" || !/^\s*[[{]/.test(content)) return content;
  try {
    return parseJson(content);
  } catch (error) {
    if (error instanceof JsonError) return content;
    throw error;
  }
}

function proseOf(content: Json): string {
  return textsIn(content).join(`\n${BARRIER}\n`);
}

/** Hashes of the links that the session sees here for the first time, in text that the model had no hand in. */
function newLinks(session: Session, observation: Observation, tool: Tool | undefined): string[] {
  const { source, content = null, isError, origin, from } = observation;
  const fromOutside = source === "tool" || source === "report";
  const modelMade = source === "model" || from !== undefined || isError || (tool !== undefined && mayCompose(tool));
  if (modelMade || (fromOutside && session.distrustsAll)) return [];
  if (session.seenLinks.size >= LIMITS.seenLinksPerSession) return [];
  const keys = linksMentioned(proseOf(content), origin, (link) => fromOutside && isEcho(link, session.written));
  return [...keys].map(hashLink).filter((hash) => !session.seenLinks.has(hash));
}

/** A shell can print any link that the model likes, put together from pieces. So might a write that nothing describes. */
function mayCompose({ effect, arguments: { known, declared } }: Tool): boolean {
  if (effect === "read") return false;
  return known === undefined || [...declared.values()].flat().some((part) => part.type === "command");
}
