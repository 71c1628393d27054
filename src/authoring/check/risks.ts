// Set-ups that are valid and probably not meant. They rest on names, so they warn and never fail a policy.
import { parse } from "node:path";
import type { TypeOptions } from "../../core/policy/document.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { type Kind, soundsLikeSending, soundsLikeShell, soundsLikeWeb } from "../names.ts";
import { namesOf } from "../wording.ts";
import { neverFiring } from "./never-fires.ts";
import type { Remark } from "./remark.ts";
import { type Argument, passesUnasked, type Subject, takesAnything } from "./subjects.ts";
import { writableTrust } from "./writable-trust.ts";

const REMEDIES: Record<Kind, [what: string, remedy: string]> = {
  command: ["shell line", "give it { type: command, allow: [...] }"],
  url: ["URL", "give it the type `url`"],
  email: ["recipient", "give it the type `email`"],
  recipient: ["recipient", "give it an `enum` or a `pattern`, or name its sources in `allowIf`"],
  path: ["path", "give it { type: path, roots: [...] }"],
  sql: ["SQL statement", "give it a `pattern` or a rule, or make the tool `destructive`"],
  code: ["program", "make the tool `destructive`"],
};

export function risksOf(policy: Policy, subjects: readonly Subject[]): Remark[] {
  const unusable = Array.from(policy.unusable, ([name, cause]): Remark => {
    return { kind: "unusable", place: ["tools", name], message: `every call is denied: ${cause}` };
  });
  return [
    ...leaks(policy, subjects),
    ...subjects.flatMap(freeForm),
    ...writableTrust(subjects),
    ...neverFiring(policy, subjects),
    ...unusable,
  ];
}

function leaks(policy: Policy, subjects: readonly Subject[]): Remark[] {
  const holders = subjects.filter(({ tool }) => tool.private !== false);
  if (holders.length === 0) return [];
  const sources = subjects.filter(({ tool }) => !tool.trustedOutput);
  const source = sources.find(({ tool }) => tool.private === false && tool.effect === "read") ?? sources[0];
  const input = policy.trustsUser ? (source ? `\`${source.name}\`` : "the host") : "the user";
  const route = `untrusted input from ${input} can have ${namesOf(holders.map(({ name }) => name))} read private data`;
  return subjects.flatMap((subject): Remark[] => {
    const exit = wayOut(subject);
    if (exit === undefined) return [];
    const message = `${route}, and \`${subject.name}\` carry it out unasked: ${exit}`;
    return [
      { kind: "leak", place: [...subject.place, ...(subject.entry.whenTainted ? ["whenTainted"] : [])], message },
    ];
  });
}

/** How a tainted session can send text of its choosing to a place of its choosing. */
function wayOut(subject: Subject): string | undefined {
  const { name, tool } = subject;
  const open = subject.arguments.filter((argument) => !argument.isRuled && passesUnasked(subject, argument.name));
  const steering = open.find((argument) => choosesDestination(subject, argument));
  if (steering) {
    const needsGuard = tool.effect === "read" && steering.kind === "url";
    return `\`${steering.name}\` may name any destination; ${needsGuard ? "give it the type `url`" : "allow only `user`, `trusted` or listed values after taint"}`;
  }
  if (tool.whenTainted !== "allow" || !passesUnasked(subject, "")) return undefined;
  if (takesAnything(subject) && (tool.effect === "write" || soundsLikeWeb(name) || soundsLikeShell(name))) {
    return "it takes any arguments after taint; declare them, or set `whenTainted: ask`";
  }
  // A write that is held to listed recipients, sites or folders goes where the author meant it to.
  const isHeld = subject.arguments.some(({ kind, isFree, types }) => (kind && !isFree) || types.some(listsPlaces));
  if (isHeld || !open.some(({ isFree }) => isFree)) return undefined;
  if (tool.effect === "write") return "it takes free text after taint; use `allowIf` or `ask` in place of `allow`";
  return soundsLikeSending(name)
    ? "it is labelled `read`, but its name says that it sends; make it a `write`"
    : undefined;
}

function choosesDestination({ tool }: Subject, { name, kind, isFree, types }: Argument): boolean {
  const guard = types.find(({ type }) => type === "url" || type === "email");
  // The gate itself watches the links of a read, and `text` lets through only links that are trusted.
  if (guard?.type === "url" && tool.effect === "read") return false;
  const ways = typeof tool.whenTainted === "string" ? undefined : tool.whenTainted.get(name);
  if (kind === "url" && ways?.text && !ways.any && ways.types.length === 0) return false;
  if (guard?.type === "url")
    return [guard.domains].flat().includes("*") || (!guard.domains && tool.arguments.takesAnyHost);
  if (guard) return !listsPlaces(guard) && (tool.effect !== "read" || kind !== undefined);
  return isFree && kind !== undefined && kind !== "path" && kind !== "sql";
}

function listsPlaces({ type, domains, addresses, roots, enum: values }: TypeOptions): boolean {
  return type === "url" || (type === "email" && values !== undefined) || (domains ?? addresses ?? roots) !== undefined;
}

function freeForm(subject: Subject): Remark[] {
  const { name, tool, place } = subject;
  // A person sees every such call, or no call runs once an attacker has had a say.
  if (tool.effect === "destructive" || tool.whenTainted === "deny") return [];
  if (takesAnything(subject) && (soundsLikeShell(name) || soundsLikeWeb(name))) {
    const message = `\`${name}\` sounds like a shell or a web client, and takes any arguments; declare and guard them`;
    return [{ kind: "free-form", place: [...place, "args"], message }];
  }
  return subject.arguments.flatMap(({ name: argument, kind, isFree, types }): Remark[] => {
    const remark = (message: string): Remark[] => [
      { kind: "free-form", place: [...place, ...(types.length > 0 ? ["args", argument] : [])], message },
    ];
    if (types.some(({ roots }) => roots?.some((root) => parse(root).root === root))) {
      return remark(`\`${argument}\` of \`${name}\` may be any path on the disk; list narrower \`roots\``);
    }
    const hasSources = typeof tool.whenTainted !== "string" && tool.whenTainted.has(argument);
    if (!kind || !isFree || (hasSources && !passesUnasked(subject, argument))) return [];
    const [what, remedy] = REMEDIES[kind];
    return remark(`\`${argument}\` of \`${name}\` is a free-form ${what}; ${remedy}`);
  });
}
