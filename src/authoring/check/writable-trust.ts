// Outputs that a policy trusts although the model can put words into them.
import { soundsLikeActing, subjectOf } from "../names.ts";
import { namesOf } from "../wording.ts";
import type { Remark } from "./remark.ts";
import { type Argument, passesUnasked, type Subject, takesAnything } from "./subjects.ts";

export function writableTrust(subjects: readonly Subject[]): Remark[] {
  const writers = new Map<string | undefined, Subject[]>();
  for (const subject of subjects.filter(storesText)) {
    for (const store of storesOf(subject)) if (!writers.get(store)?.push(subject)) writers.set(store, [subject]);
  }
  return subjects.flatMap((subject): Remark[] => {
    if (subject.entry.output === undefined) return [];
    const others = [...new Set(storesOf(subject).flatMap((store) => writers.get(store) ?? []))];
    const message = subject.tool.trustedOutput
      ? whyOutputIsWritable(subject, others)
      : whyFieldIsWritable(subject, others);
    return message === undefined ? [] : [{ kind: "writable-trust", place: [...subject.place, "output"], message }];
  });
}

function storesText(subject: Subject): boolean {
  const isContent = ({ name, isFree, kind }: Argument): boolean => isFree && !kind && !/(?:^|_)id$|Id$/.test(name);
  if (subject.tool.effect === "read" || soundsLikeActing(subject.name)) return false;
  return takesAnything(subject) || subject.arguments.some(isContent);
}

/** What a tool reads or writes, as far as its name and its arguments tell. */
function storesOf({ name, arguments: all }: Subject): string[] {
  const usesDisk = all.some(({ kind, types }) => kind === "path" || types.some(({ type }) => type === "path"));
  return [subjectOf(name) ?? [], usesDisk ? "file" : []].flat();
}

function whyOutputIsWritable({ name, tool, arguments: all }: Subject, writers: readonly Subject[]): string | undefined {
  const remedy = "leave it untrusted, or trust single fields with `trustedFields`";
  const reaches = ({ kind, isFree, types }: Argument): boolean =>
    types.some(({ type }) => type === "command") || (isFree && /^(?:command|code|sql)$/.test(kind ?? ""));
  const fetches = ({ kind, isFree }: Argument): boolean => kind === "url" && (isFree || tool.arguments.takesAnyHost);
  const steering = all.find((argument) => reaches(argument) || fetches(argument));
  if (steering)
    return `\`${name}\` is trusted, but the model chooses what it returns through \`${steering.name}\`; ${remedy}`;
  if (tool.effect !== "read" || writers.length === 0) return undefined;
  return `\`${name}\` is trusted, but the model can write to what it returns with ${namesOf(writers.map((writer) => writer.name))}; ${remedy}`;
}

/** A field may be set by a call that was itself checked, so only an unasked one counts. */
function whyFieldIsWritable({ tool }: Subject, writers: readonly Subject[]): string | undefined {
  for (const { steps, match } of tool.trustedFields) {
    const field = steps.findLast((step) => step !== "[]") ?? "";
    // `text` lets no new link through, so it cannot add to a field of which only the links count.
    const setters = writers.filter(({ tool: { whenTainted } }) => {
      return match !== "links" || typeof whenTainted === "string" || whenTainted.get(field)?.any;
    });
    const writer = setters.find(
      (other) => other.arguments.some(({ name, isFree }) => name === field && isFree) && passesUnasked(other, field),
    );
    if (writer)
      return `the field \`${field}\` is trusted, but \`${writer.name}\` sets it unasked after taint; drop the field, or limit that argument in \`allowIf\``;
  }
  return undefined;
}
