// Rules and exceptions that can never decide a call, although their author counts on them.
import { checkCondition } from "../../core/policy/condition/check.ts";
import type { RuleEntry } from "../../core/policy/document.ts";
import { isGlob, matchesGlob } from "../../core/policy/glob.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { Remark } from "./remark.ts";
import { canBeTrue } from "./satisfiable.ts";
import { canHold, covers, type Subject } from "./subjects.ts";

export function neverFiring(policy: Policy, subjects: readonly Subject[]): Remark[] {
  const rules = policy.document.rules ?? [];
  const remark = (place: Remark["place"], message: string | undefined): Remark[] =>
    message === undefined ? [] : [{ kind: "never-fires", place, message }];
  return [
    ...subjects.flatMap((subject) => remark([...subject.place, "whenTainted"], whyNeverAllows(policy, subject))),
    ...rules.flatMap((rule, index) => {
      const cause = whyNeverFires(rule, rules, subjects);
      return remark(["rules", index], cause && `rule \`${rule.id}\` can never fire: ${cause}`);
    }),
  ];
}

function whyNeverAllows({ trustsUser }: Policy, { entry, tool }: Subject): string | undefined {
  const { whenTainted, effect } = tool;
  if (effect === "destructive" && (entry.whenTainted === "allow" || typeof whenTainted !== "string")) {
    return "can never let a call through: a destructive tool always asks";
  }
  if (typeof whenTainted === "string") return undefined;
  if (!canHold(tool)) {
    return "`allowIf` can never hold: one argument must pass by `user`, `trusted` or a guard that lists values";
  }
  const leftOut = Object.keys(typeof entry.args === "object" ? entry.args : {}).find((name) => {
    const [type] = tool.arguments.declared.get(name) ?? [];
    return !whenTainted.has(name) && type?.optional !== true && type?.nullable !== true;
  });
  if (leftOut !== undefined)
    return `\`allowIf\` holds only when \`${leftOut}\` is empty, as it leaves that argument out`;
  if (trustsUser || ![...whenTainted.values()].some(({ source }) => source === "user")) return undefined;
  return "with `userInput: untrusted`, `user` is met only by the system prompt and never by what the user types";
}

function whyNeverFires(rule: RuleEntry, rules: readonly RuleEntry[], subjects: readonly Subject[]): string | undefined {
  // A rule may also name one member of a family.
  const tools = subjects.filter(
    ({ name }) => covers(rule, name) || (isGlob(name) && rule.tools?.some((pattern) => matchesGlob(name, pattern))),
  );
  const { tree } = checkCondition(rule.when, [{ name: "*", arguments: undefined }]);
  const firing = tools.flatMap((subject) =>
    [false, true].filter((tainted) => canBeTrue(tree, subject, tainted)).map((tainted) => ({ subject, tainted })),
  );
  if (firing.length === 0) return "its condition is false for every call that its tools accept";
  if (rule.then === "ask" && firing.every(({ subject, tainted }) => tainted && subject.tool.whenTainted === "deny")) {
    return "it asks only after taint, when its tools are denied anyway";
  }
  const position = rules.indexOf(rule);
  const shadow = rules.find((other, index) => {
    const wins = other.then === rule.then ? index < position : other.then === "deny";
    const isWider = (rule.tools ?? ["*"]).every((pattern) => covers(other, pattern));
    return wins && isWider && ["true", rule.when.trim()].includes(other.when.trim());
  });
  return shadow && `rule \`${shadow.id}\` decides every call that it matches`;
}
