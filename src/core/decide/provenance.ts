import type { Call } from "../call.ts";
import { parseAddresses } from "../guards/email.ts";
import type { Inspection } from "../inspection.ts";
import { isEmpty, isObject, type Json } from "../json/value.ts";
import type { Alternatives, Tool } from "../policy/tool.ts";
import { linksInFreeText } from "../trust/free-text.ts";
import type { Reading } from "../trust/trust.ts";
import type { Scene } from "./request.ts";

/** `anchored`: a trusted party or the policy chose the value, and not merely let it pass. */
const FAILS = 0;
const HOLDS = 1;
const ANCHORED = 2;
type Outcome = typeof FAILS | typeof HOLDS | typeof ANCHORED;

const NO_ALTERNATIVE: Alternatives = { source: undefined, types: [], text: false, any: false, takesAddresses: false };
const TRUSTED_ONLY: Alternatives = { ...NO_ALTERNATIVE, source: "trusted" };

/** Judges the values of one argument by where they came from. */
class Provenance {
  private readonly reading: Reading;

  constructor(
    private readonly scene: Scene,
    private readonly tool: Tool,
    private readonly name: string,
    private readonly alternatives: Alternatives,
    private readonly inspection: Inspection,
  ) {
    this.reading = alternatives.takesAddresses ? "address" : readingOf(tool, name);
  }

  of(value: Json): Outcome {
    if (isEmpty(value)) return HOLDS;
    const { source, types, text, any } = this.alternatives;
    const { session } = this.scene;
    if (
      source &&
      (saidByUser(this.scene, this.name) || session.trust.vouches(source, value, this.reading, this.name))
    ) {
      return ANCHORED;
    }
    if (types.some((type) => type.anchors(value) && type.passes(value, this.inspection))) return ANCHORED;

    const parts = this.partsOf(value);
    const outcomes = parts?.map((part) => this.of(part));
    if (outcomes && !outcomes.includes(FAILS)) return outcomes.includes(ANCHORED) ? ANCHORED : HOLDS;
    if (any || types.some((type) => !type.anchors(value) && type.passes(value, this.inspection))) return HOLDS;
    return text && typeof value === "string" && this.linksAreTrusted(value) ? HOLDS : FAILS;
  }

  /** Each part may meet an alternative of its own: a list's items, an object's members, a line's addresses. */
  private partsOf(value: Json): Json[] | undefined {
    if (Array.isArray(value)) return value;
    if (isObject(value)) return [...chosenKeys(this.tool, value), ...Object.values(value)];
    const addresses = this.reading === "address" && typeof value === "string" ? parseAddresses(value) : undefined;
    return addresses && addresses.length > 1 ? addresses : undefined;
  }

  private linksAreTrusted(text: string): boolean {
    const { trust } = this.scene.session;
    if (saidByUser(this.scene, this.name)) return true;
    return linksInFreeText(text).every((link) => trust.vouches("trusted", link, "plain", this.name));
  }
}

export function saidByUser({ policy, request }: Scene, name: string): boolean {
  return policy.trustsUser && request.sources?.[name] === "user";
}

/** The keys of an object that no schema names, which are the model's text like any value. */
export function chosenKeys(tool: Tool, object: object): string[] {
  return Object.keys(object).filter((key) => !tool.arguments.fixedKeys.has(key));
}

function readingOf({ arguments: { declared, known } }: Tool, name: string): Reading {
  const types = declared.get(name)?.map((part) => part.type) ?? [];
  if (types.includes("path") || types.includes("command")) return "exact";
  return types.includes("email") || known?.get(name)?.format === "email" ? "address" : "plain";
}

/** Why `allowIf` does not hold for a call, or undefined if it does. */
export function allowIfProblem(
  scene: Scene,
  tool: Tool,
  call: Call,
  allowIf: ReadonlyMap<string, Alternatives>,
  inspection: Inspection,
): { untrusted: string[] } | undefined {
  const untrusted: string[] = [];
  let anchored = !tool.needsSource;
  for (const name in call.arguments) {
    const provenance = new Provenance(scene, tool, name, allowIf.get(name) ?? NO_ALTERNATIVE, inspection);
    const outcome = provenance.of(call.arguments[name] as Json);
    if (outcome === FAILS) untrusted.push(name);
    anchored ||= outcome === ANCHORED;
  }
  return untrusted.length === 0 && anchored ? undefined : { untrusted };
}

/** Whether an argument passes as the tool's `allowIf` has it, or else has a trusted source. For showing to a person. */
export function hasSource(scene: Scene, tool: Tool, name: string, value: Json, inspection: Inspection): boolean {
  const alternatives = typeof tool.whenTainted === "string" ? undefined : tool.whenTainted.get(name);
  if (!alternatives && scene.session.trust.characters === 0) return isEmpty(value) || saidByUser(scene, name);
  const outcome = (ways: Alternatives): Outcome => new Provenance(scene, tool, name, ways, inspection).of(value);
  return outcome(TRUSTED_ONLY) !== FAILS || (alternatives !== undefined && outcome(alternatives) === ANCHORED);
}
