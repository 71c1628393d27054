import type { Decision } from "../core/decision.ts";
import { sha256 } from "../core/hash.ts";
import { Flaw, isObject, type Json, type JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import { plainName } from "../core/text.ts";
import { RequestError } from "../gate/errors.ts";
import { randomId } from "../gate/ids.ts";
import { type Catalogue, isShown, type Status } from "./catalogue.ts";
import type { Context } from "./context.ts";
import { hasForms, questionAbout, readChoice } from "./elicitation.ts";
import type { Exchange } from "./exchange.ts";
import { ListingError } from "./list-tools.ts";
import { isStateless, META, objectAt, pick } from "./message.ts";
import { Tickets } from "./tickets.ts";

/** What the stateless style adds when it repeats a call with the input that was asked for. */
const ROUND_KEYS = ["inputResponses", "requestState"];
const CALL_KEYS = new Set(["name", "arguments", "_meta", "task", ...ROUND_KEYS]);
const LISTING_META = new Set<string>([META.version, META.client, META.capabilities]);
const QUESTION_KEY = "callgate-approval";
const STATE_PREFIX = "callgate-approval-";

type Approval = NonNullable<Decision["approval"]>;

/** What the proxy does for a call once it is decided. */
export interface Passage {
  forward(exchange: Exchange, params: JsonObject): Promise<void> | void;
  /** Runs work after the client's earlier messages, and answers the exchange if it fails. */
  inTurn(exchange: Exchange, work: () => Promise<void>): unknown;
}

/** Takes each `tools/call` through the gate, and to a person if the gate asks for one. */
export class Calls {
  /** From `initialize`. A stateless request carries its own. */
  capabilities: Json | undefined;
  /** Questions put in the stateless style, by a random `requestState` that the server never sees. */
  private readonly questions = new Tickets<{ approval: string; call: string; round: JsonObject }>();
  /** Calls that went to the server, which asked for input and expects them again. */
  private readonly unfinished = new Tickets<true>();

  constructor(
    private readonly context: Context,
    private readonly catalogue: Catalogue,
    private readonly passage: Passage,
  ) {}

  async handle(exchange: Exchange): Promise<void> {
    const { params, problem = callProblem(params) } = exchange.message;
    if (problem !== undefined) {
      const { reason } = await this.context.session.route({ call: new Flaw(problem) });
      return this.refuse(exchange, reason);
    }
    // Some clients write "no arguments" as null.
    const given = pick(params, (key) => key !== "arguments" || params.arguments !== null);
    const state = given.requestState;
    if (typeof state !== "string" || !state.startsWith(STATE_PREFIX)) return this.decide(exchange, given, true);

    const question = this.questions.take(state);
    const bare = pick(given, (key) => !ROUND_KEYS.includes(key));
    if (question?.call !== fingerprint(given)) return this.decide(exchange, bare, true);
    const choice = objectAt(given.inputResponses)[QUESTION_KEY];
    return this.settle(exchange, { ...bare, ...question.round }, question.approval, choice);
  }

  /** Notes that the server wants this call again with more input, so that the person is not asked about it twice. */
  expectAgain(params: JsonObject, requestState: Json | undefined): void {
    this.unfinished.set(fingerprint(params, requestState), true);
  }

  private async decide(exchange: Exchange, params: JsonObject, mayAsk: boolean): Promise<void> {
    const { session, commands, scope } = this.context;
    const name = params.name as string;
    const status = await this.statusOf(name, params);
    const continues =
      ROUND_KEYS.some((key) => key in params) && this.unfinished.take(fingerprint(params, params.requestState));
    const { allowed, needsApproval, approval, reason } = await session.route({
      call: pick(params, (key) => key === "name" || key === "arguments"),
      allowlist: isShown(status) ? undefined : [],
      mayRun: continues ? "asked" : undefined,
      scope,
    });
    if (allowed || (continues && needsApproval)) return this.passage.forward(exchange, params);
    if (!approval) return this.refuse(exchange, whyHidden(status, plainName(name), commands.accept) ?? reason);
    if (mayAsk && this.canAsk(exchange)) return this.ask(exchange, params, approval);
    const how = session.gate.policy.approvers ? `${commands.approvals} --key FILE` : commands.approvals;
    const next = `Ask the user to run \`${how}\` in a terminal and approve ${approval.id.slice(0, 8)}`;
    return this.refuse(exchange, `${reason}. ${next}, then repeat exactly the same call`);
  }

  private async statusOf(name: string, params: JsonObject): Promise<Status> {
    const { catalogue } = this;
    this.context.pins.refresh();
    const known = catalogue.statusOf(name);
    // A stateless server announces changes only to a client that has subscribed.
    if (!catalogue.isStale && known !== "withheld" && known !== "unlisted") return known;
    const meta = pick(objectAt(params._meta), (key) => LISTING_META.has(key));
    try {
      await catalogue.load(isStateless(params) ? { _meta: meta } : {});
    } catch (error) {
      if (error instanceof ListingError) return "unlisted";
      throw error;
    }
    return catalogue.statusOf(name);
  }

  /** A form cannot sign, and a notification has nobody waiting for it. */
  private canAsk({ message: { id, params } }: Exchange): boolean {
    const capabilities = isStateless(params) ? objectAt(params._meta)[META.capabilities] : this.capabilities;
    return id !== undefined && !this.context.session.gate.policy.approvers && hasForms(capabilities);
  }

  /** Returns without the person's answer: other messages, a cancellation for one, must get past meanwhile. */
  private async ask(exchange: Exchange, params: JsonObject, approval: Approval): Promise<void> {
    const question = questionAbout(approval.preview);
    if (isStateless(params)) {
      const requestState = STATE_PREFIX + randomId();
      const round = pick(params, (key) => ROUND_KEYS.includes(key));
      this.questions.set(requestState, { approval: approval.id, call: fingerprint(params), round });
      const inputRequests = { [QUESTION_KEY]: { method: "elicitation/create", params: question } };
      return exchange.answer({ result: { resultType: "input_required", inputRequests, requestState } });
    }
    exchange.question = new AbortController();
    this.context.client.request("elicitation/create", question, exchange.question.signal).then((answer) => {
      const choice = "result" in answer ? answer.result : undefined;
      this.passage.inTurn(exchange, () => this.settle(exchange, params, approval.id, choice));
    });
  }

  /** A yes only approves. The gate then decides the call afresh. */
  private async settle(exchange: Exchange, params: JsonObject, id: string, result: Json | undefined): Promise<void> {
    const { gate } = this.context.session;
    const choice = readChoice(result);
    try {
      if (choice !== undefined) await (choice === "yes" ? gate.approve({ id }) : gate.reject({ id }));
    } catch (error) {
      // It has lapsed, or was answered elsewhere.
      if (!(error instanceof RequestError)) throw error;
    }
    if (choice === "no") return this.refuse(exchange, "the user did not approve it; ask them how to go on");
    return this.decide(exchange, params, false);
  }

  private async refuse(exchange: Exchange, reason: string): Promise<void> {
    const result = { content: [{ type: "text", text: `callgate did not run this call: ${reason}.` }], isError: true };
    const tag: JsonObject = isStateless(exchange.message.params) ? { resultType: "complete" } : {};
    return exchange.answer({ result: { ...result, ...tag } });
  }
}

/** The gate reads more shapes than MCP has, and the server must get the one that was checked. */
function callProblem(params: JsonObject): string | undefined {
  if (Object.keys(params).some((key) => !CALL_KEYS.has(key))) return "its params have a key that MCP does not define";
  if (typeof params.name !== "string") return "the tool's name must be a string";
  return params.arguments == null || isObject(params.arguments) ? undefined : "the arguments must be an object";
}

function fingerprint(params: JsonObject, requestState: Json = null): string {
  return sha256(canonicalJson([params.name ?? null, params.arguments ?? {}, requestState]));
}

function whyHidden(status: Status, name: string, accept: string): string | undefined {
  if (status === "unlisted") return `unknown tool ${name}: the server does not list it`;
  if (status === "unusable") return `the definition of ${name} cannot be enforced; callgate's stderr says why`;
  if (status !== "withheld") return undefined;
  return `${name} is withheld: its definition has changed. Ask the user to run \`${accept}\` in a terminal`;
}
