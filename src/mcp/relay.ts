import { ErrorCodes } from "vscode-jsonrpc";
import { type Eventual, orElse } from "../core/eventual.ts";
import type { JsonObject } from "../core/json/value.ts";
import { PolicyError } from "../core/policy/load.ts";
import { visible } from "../core/text.ts";
import { Lanes } from "../gate/lanes.ts";
import { Calls, type Passage } from "./calls.ts";
import { Catalogue } from "./catalogue.ts";
import type { Context } from "./context.ts";
import { Exchange, type Finish, finishFor } from "./exchange.ts";
import { ListingError } from "./list-tools.ts";
import { answerIn, failure, isId, isStateless, keyOfId, META, type Message, objectAt, pick } from "./message.ts";
import { isRequest, unreadable } from "./peer.ts";
import { Witness } from "./witness.ts";

const TOOLS_CHANGED = "notifications/tools/list_changed";
const UNRECORDED = "it could not be recorded; stderr says why";

/** Carries messages between a client and a server, each direction in its order. */
export class Relay implements Passage {
  private readonly toServer = new Lanes();
  private readonly toClient = new Lanes();
  /** The client's requests that have no response yet, by id. */
  private readonly open = new Map<string, Exchange>();
  private readonly catalogue: Catalogue;
  private readonly calls: Calls;
  private readonly witness: Witness;
  private stateless = false;

  constructor(private readonly context: Context) {
    this.catalogue = new Catalogue(context);
    this.calls = new Calls(context, this.catalogue, this);
    this.witness = new Witness(context);
  }

  /** Resolves when the client's input has ended and all of it has been dealt with. */
  async carryFromClient(): Promise<void> {
    await this.context.client.listen((messages, isBatch) => {
      const finish = finishFor(this.context.client, isBatch ? messages.length : undefined);
      return Promise.all(messages.map((message) => this.fromClient(message, finish)));
    });
    await this.toServer.idle();
  }

  async carryFromServer(): Promise<void> {
    await this.context.server.listen((messages) => Promise.all(messages.map((one) => this.fromServer(one))));
    await this.toClient.idle();
  }

  /** Tells the client if a person or the policy has changed which tools it may see. */
  announceChanges(): void {
    if (!this.catalogue.hasNews()) return;
    const { client } = this.context;
    if (!this.stateless) client.notify(TOOLS_CHANGED);
    for (const { message } of this.open.values()) {
      if (message.method !== "subscriptions/listen" || !objectAt(message.params.notifications).toolsListChanged)
        continue;
      client.notify(TOOLS_CHANGED, { _meta: { [META.subscription]: message.id ?? null } });
    }
  }

  inTurn(exchange: Exchange, work: () => Eventual<void>): Eventual<void> {
    const fail = async (error: unknown): Promise<void> => {
      if (!(error instanceof ListingError)) return exchange.answer(this.fault(error));
      await this.witness.answer("tools/list", {}, error.answer);
      return exchange.answer(error.answer);
    };
    const attempt = (): Eventual<void> => (exchange.isOver ? undefined : orElse(work, fail));
    return this.toServer.run("", () => orElse(attempt, (error) => exchange.answer(this.fault(error))));
  }

  /** The server gets what was read and checked, written afresh, and never the client's own bytes. */
  forward(exchange: Exchange, params?: JsonObject): Eventual<void> {
    const { body, id, method } = exchange.message;
    exchange.forwarded = params ?? exchange.message.params;
    const sent = this.context.server.send(params ? { ...body, params } : body);
    if (id === undefined || method === undefined) exchange.end();
    return sent;
  }

  private fromClient(message: Message, finish: Finish): Eventual<void> {
    const { id, problem } = message;
    if (!isRequest(message)) {
      finish();
      // Not in turn: the server may be waiting for this answer before it lists its tools.
      if (problem === undefined) return this.context.server.send(message.body);
      return id === undefined ? undefined : this.context.server.answer(id, unreadable(problem));
    }
    const key = id === undefined ? undefined : keyOfId(id);
    if (key !== undefined && this.open.has(key)) {
      return new Exchange(message, finish).answer(failure(ErrorCodes.InvalidRequest, "that id is still in use"));
    }
    const exchange = new Exchange(message, (response) => {
      if (key !== undefined) this.open.delete(key);
      return finish(response);
    });
    if (key !== undefined) this.open.set(key, exchange);
    return this.inTurn(exchange, () => this.dispatch(exchange));
  }

  private dispatch(exchange: Exchange): Eventual<void> {
    const { id, method, params, problem, body } = exchange.message;
    if (method === "tools/call" && (id !== undefined || body.id == null)) return this.calls.handle(exchange);
    if (problem !== undefined) {
      const code = problem.includes("not valid JSON") ? ErrorCodes.ParseError : ErrorCodes.InvalidRequest;
      return exchange.answer(failure(code, `the message was dropped: ${problem}`), id ?? null);
    }
    if (method === "tools/list") return this.listTools(exchange);
    if (method === "initialize") this.calls.capabilities = params.capabilities;
    // What a server offers can depend on what its client can do.
    if (method === "initialize" || method === "notifications/initialized") this.catalogue.isStale = true;
    if (method === "notifications/cancelled" && isId(params.requestId)) {
      this.open.get(keyOfId(params.requestId))?.end();
    }
    return this.forward(exchange);
  }

  /** The whole list is fetched for the first page, because a first sight has to be of every tool. */
  private async listTools(exchange: Exchange): Promise<void> {
    const { params } = exchange.message;
    const cursor = params.cursor ?? undefined;
    this.stateless = isStateless(params);
    if (cursor === undefined || this.catalogue.isStale)
      await this.catalogue.load(pick(params, (key) => key === "_meta"));
    const result = await this.catalogue.page(cursor);
    return exchange.answer(result ? { result } : failure(ErrorCodes.InvalidParams, "no such cursor; list again"));
  }

  private fromServer(message: Message): Eventual<void> {
    const { id, method, problem } = message;
    if (method === TOOLS_CHANGED) this.catalogue.isStale = true;
    // Looked up now, so that an answer cannot be sent ahead of its request.
    const asked = id === undefined || isRequest(message) ? undefined : this.open.get(keyOfId(id));
    const exchange = asked?.forwarded && asked;
    const pass = (): Promise<void> => {
      if (problem !== undefined) return this.drop(message, problem, exchange);
      return exchange ? this.passAnswer(message, exchange) : this.passOther(message);
    };
    const fail = (error: unknown): Eventual<void> => {
      const fault = this.fault(error);
      if (method !== undefined && id !== undefined) return this.context.server.answer(id, fault);
      return exchange?.answer(unreadable(UNRECORDED));
    };
    return this.toClient.run("", () => pass().catch(fail));
  }

  private async passAnswer(message: Message, exchange: Exchange): Promise<void> {
    const { method = "", id = null } = exchange.message;
    const params = exchange.forwarded ?? {};
    const result = await this.witness.answer(method, params, answerIn(message));
    const { resultType, requestState } = objectAt(message.body.result);
    if (method === "tools/call" && resultType === "input_required") this.calls.expectAgain(params, requestState);
    if (result) return exchange.answer({ result });
    return exchange.end(message.id === id ? message : { body: { ...message.body, id } });
  }

  private async passOther(message: Message): Promise<void> {
    const { method, params, body, bytes } = message;
    // It answers nothing that is open. A lenient client might still take `"1"` for `1`, and so read it unchecked.
    if (method === undefined) return;
    await this.witness.message(method, params);
    return this.context.client.send(bytes ?? body);
  }

  /** Whoever waits for the message is told that it will not come. */
  private async drop(message: Message, problem: string, exchange: Exchange | undefined): Promise<void> {
    const { id } = message;
    this.context.log(`dropped a line from the server: ${problem}`);
    if (isRequest(message)) {
      const refusal = failure(ErrorCodes.InvalidRequest, `the message was dropped: ${problem}`);
      return id === undefined ? undefined : this.context.server.answer(id, refusal);
    }
    // Without an id it may have answered anything, unless it is just a line of the server's log.
    const suspects = id === undefined && "jsonrpc" in message.body ? [...this.open.values()] : [exchange];
    const waiting = suspects.filter((one) => one?.forwarded && one.message.method !== "subscriptions/listen");
    if (waiting.length > 0) await this.witness.taint("an answer that could not be read");
    for (const one of waiting) await one?.answer(unreadable(problem));
  }

  /** The cause goes to stderr only: it can quote a path, or the server. */
  private fault(error: unknown): ReturnType<typeof failure> {
    this.context.log(visible(error instanceof Error ? error.message : String(error)));
    const what = error instanceof PolicyError ? "the policy does not fit the server's tools" : "the request failed";
    return failure(ErrorCodes.InternalError, `${what}; callgate's stderr says why`);
  }
}
