import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { allOf, andThen, type Eventual } from "../core/eventual.ts";
import { JsonError, type JsonReader } from "../core/json/read.ts";
import { findFlaw, isObject, type Json, type JsonObject, newObject, SpeltNumber } from "../core/json/value.ts";
import { LIMITS } from "../core/limits.ts";
import { didYouMean } from "../core/spelling.ts";
import { plainName } from "../core/text.ts";
import type { Gate } from "../gate/gate.ts";
import { HANDLERS } from "./handlers.ts";
import { aboutLost, lostWith, namesReport } from "./lost-reports.ts";
import { METHODS } from "./methods.ts";
import { asResponseError, type Reply, type Response, type Result } from "./replies.ts";

/** A notification gets none. */
type Maybe<Answer> = Eventual<Answer | undefined>;

/**
 * JSON-RPC 2.0 over the gate. Not vscode-jsonrpc's own connection, which reorders requests that share an id, has no
 * size limit, and leaves batches and broken JSON unanswered.
 */
export class Dispatcher {
  /** Characters of `inspect` results that the host has yet to read. The connection clears it. */
  unread = 0;

  constructor(
    private readonly gate: Gate,
    private readonly log: (line: string) => void,
  ) {}

  message(reader: JsonReader, start: number, end: number): Maybe<Reply> {
    let message: Json;
    try {
      message = reader.read(start, end);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      const lost = namesReport(reader.bytes.toString("latin1", start, end));
      return this.unreadable(ErrorCodes.ParseError, `not valid JSON: ${error.message}`, lost);
    }
    return Array.isArray(message) ? this.batch(message, reader.flawed) : this.request(message, reader.flawed);
  }

  /** Answers input that never became a message. With `lost`, it may have been a taint report. */
  unreadable(code: number, problem: string, lost: boolean): Eventual<Response> {
    const error = new ResponseError(
      code,
      lost ? `${problem}; every session is tainted, in case it was a report` : problem,
    );
    return andThen(lost && this.gate.reportLost(), () => ({ id: null, outcome: error }));
  }

  private batch(messages: Json[], flawed: boolean): Maybe<Reply> {
    if (messages.length === 0 || messages.length > LIMITS.batch) {
      const lost = messages.some((message) => lostWith(message) !== "nobody");
      return this.unreadable(ErrorCodes.InvalidRequest, `a batch must hold 1 to ${LIMITS.batch} messages`, lost);
    }
    const replies = messages.map((message) => this.request(message, flawed));
    return andThen(allOf(replies), (all) => {
      const answers = all.filter((reply) => reply !== undefined);
      return answers.length > 0 ? answers : undefined;
    });
  }

  private request(message: Json, flawed: boolean): Maybe<Response> {
    const id = idOf(message);
    try {
      const result = this.call(message, flawed);
      if (!(result instanceof Promise)) return id === undefined ? undefined : { id, outcome: result };
      return result.then(
        (late) => (id === undefined ? undefined : { id, outcome: late }),
        (error) => this.fail(message, id, error),
      );
    } catch (error) {
      return this.fail(message, id, error);
    }
  }

  private call(message: Json, flawed: boolean): Eventual<Result> {
    if (!isObject(message)) throw invalid("a message must be an object");
    const flaw = flawed ? flawOutsideCalls(message) : undefined;
    if (flaw) throw invalid(flaw);
    const { jsonrpc, id, method, params = newObject() } = message;
    if (jsonrpc !== "2.0") throw invalid('`jsonrpc` must be "2.0"');
    if (typeof method !== "string") throw invalid("`method` must be a string");
    if (id !== undefined && !isId(id)) throw invalid("`id` must be a string, a number or null");
    for (const key in message) {
      if (key === "jsonrpc" || key === "id" || key === "method" || key === "params") continue;
      throw invalid(`unknown key \`${plainName(key)}\` beside \`params\``);
    }
    const handler = HANDLERS.find(({ name }) => name === method);
    if (!handler) {
      const name = plainName(method);
      throw new ResponseError(
        ErrorCodes.MethodNotFound,
        `unknown method \`${name}\`${didYouMean(name, Object.keys(METHODS))}`,
      );
    }
    if (!isObject(params)) throw new ResponseError(ErrorCodes.InvalidParams, "`params` must be an object");
    const result = handler.handle(this.gate, params);
    return method === "inspect" ? andThen(result, (report) => this.counted(report as string)) : result;
  }

  /** A report can be thousands of times as long as its request, so pausing the input does not bound these. */
  private counted(report: string): string {
    if (this.unread > LIMITS.unreadReportCharacters) {
      throw new Error("inspect: too many of its results wait to be read; read them, then ask again");
    }
    this.unread += report.length;
    return report;
  }

  private fail(message: Json, id: Json | undefined, thrown: unknown): Maybe<Response> {
    const error = asResponseError(thrown);
    // What the gate itself refuses, it has already accounted for.
    const lost = thrown instanceof ResponseError ? lostWith(message) : "nobody";
    const tainted =
      lost !== "nobody" && this.gate.reportLost(lost === "everybody" ? undefined : [lost.session], aboutLost(message));
    if (id !== undefined || error.code === ErrorCodes.InvalidRequest) {
      return andThen(tainted, () => ({ id: id ?? null, outcome: error }));
    }
    this.log(`a notification failed: ${error.message}`);
    return andThen(tainted, () => undefined);
  }
}

function invalid(problem: string): ResponseError {
  return new ResponseError(ErrorCodes.InvalidRequest, problem);
}

function isId(id: Json): boolean {
  return typeof id === "number" || typeof id === "string" || id === null || id instanceof SpeltNumber;
}

/** Null where the message has no id that could be repeated. */
function idOf(message: Json): Json | undefined {
  if (!isObject(message)) return null;
  const { id } = message;
  return id === undefined || isId(id) ? id : null;
}

/** A flaw inside a call is the model's, and stands in for that call so that it is denied. Any other is the host's. */
function flawOutsideCalls(message: JsonObject): string | undefined {
  const { method, params } = message;
  if (!isObject(params)) return findFlaw(message)?.problem;
  const rest = { ...params };
  if (method === "route" && isObject(params.call)) {
    params.call = findFlaw(params.call) ?? params.call;
    rest.call = null;
  } else if (method === "routeAll" && Array.isArray(params.calls)) {
    params.calls = params.calls.map((call) => findFlaw(call) ?? call);
    rest.calls = null;
  }
  return findFlaw({ ...message, params: rest })?.problem;
}
