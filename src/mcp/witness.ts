import { ErrorCodes } from "vscode-jsonrpc";
import { isObject, type Json, type JsonObject } from "../core/json/value.ts";
import { canonicalJson } from "../core/json/write.ts";
import type { Context } from "./context.ts";
import { type Answer, folded, listAt, objectAt, pick } from "./message.ts";
import { observationOf, type Producer, producerOf, textsOfBlock } from "./results.ts";
import { Tickets } from "./tickets.ts";

/** What a server may send that is for the client or the person, and not for the model. All else taints. */
const NOT_FOR_THE_MODEL = new Set([
  ...["ping", "roots/list", "elicitation/create"],
  ...["progress", "message", "cancelled", "elicitation/complete", "subscriptions/acknowledged"].map(notification),
  ...["tools/list_changed", "prompts/list_changed", "resources/list_changed", "resources/updated"].map(notification),
]);
/** The same for the answers to these requests of the client. */
const HOUSEKEEPING = new Set([
  ...["ping", "logging/setLevel", "completion/complete"],
  ...["subscriptions/listen", "resources/subscribe", "resources/unsubscribe"],
]);
const GREETINGS = new Set(["initialize", "server/discover"]);
/** Clients ask for these as they start. If they always tainted, no session would ever be clean. */
const LISTS = new Set(["prompts/list", "resources/list", "resources/templates/list"]);
/** The model may be shown any error to these. */
const CONTENT = new Set(["resources/read", "prompts/get"]);
const WRAPPING = new Set(["_meta", "resultType", "ttlMs", "cacheScope", "nextCursor"]);

/** Tells the gate of the server's text before the client sees it. Throws if the gate could not record it. */
export class Witness {
  private readonly tasks = new Tickets<Producer>();
  /** For each list, the number of the page that came last. */
  private readonly pages = new Map<string, number>();

  constructor(private readonly context: Context) {}

  /** A request or notification of the server. */
  async message(method: string | undefined, params: JsonObject): Promise<void> {
    if (method !== undefined && NOT_FOR_THE_MODEL.has(method)) return;
    if (method === "notifications/tasks" || method === "notifications/tasks/status") return this.task(params);
    // Without its content, which may repeat the model's own arguments.
    await this.taint(method === "sampling/createMessage" ? "a server's sampling request" : "a server's message");
  }

  /** The answer to one of the client's requests. Returns a result to send in its place, if a part is withheld. */
  async answer(method: string, params: JsonObject, answer: Answer): Promise<JsonObject | undefined> {
    const result = objectAt("result" in answer ? answer.result : null);
    await this.inputRequests(result);
    const ofTask = method.startsWith("tasks/") ? this.tasks.get(String(params.taskId)) : undefined;
    if (method === "tools/call") await this.call(params, result, answer);
    else if (ofTask && (method === "tasks/result" || "error" in answer)) await this.output(ofTask, answer);
    else if (ofTask) await this.task({ ...result, taskId: params.taskId ?? null });
    else if (GREETINGS.has(method)) return this.greeting(result);
    else if (HOUSEKEEPING.has(method) || saysNothing(method, answer)) return;
    else if (LISTS.has(method)) await this.list(method, params, answer);
    else if ("error" in answer) await this.taint("a server's error");
    else if (method === "tasks/list") for (const task of listAt(result, "tasks")) await this.task(objectAt(task));
    else await this.content(method, params, result);
    return undefined;
  }

  async taint(origin: string, content?: Json, mayBePrivate = false): Promise<void> {
    await this.context.session.observe({ source: "report", origin, content, mayBePrivate });
  }

  private async call(params: JsonObject, result: JsonObject, answer: Answer): Promise<void> {
    const producer = producerOf(params, this.context.session.gate.policy.tool(params.name as string));
    const { taskId } = result.resultType === "task" && "taskId" in result ? result : objectAt(result.task);
    if (typeof taskId === "string") this.tasks.set(taskId, producer);
    await this.output(producer, answer);
  }

  private async output(producer: Producer, answer: Answer): Promise<void> {
    const { session } = this.context;
    await session.observe(observationOf(producer, session.gate.policy.tool(producer.tool), answer));
  }

  /** A task's state is its tool's output. Only the result in it can vouch. */
  private async task(state: JsonObject): Promise<void> {
    const producer = this.tasks.get(String(state.taskId));
    if (!producer) return this.taint("a task of an unknown tool");
    await this.inputRequests(state);
    await this.output(producer, { result: state.result ?? null });
  }

  /** In the stateless style, the server's requests come inside its results. */
  private async inputRequests(result: JsonObject): Promise<void> {
    for (const request of Object.values(objectAt(result.inputRequests))) {
      const { method, params } = objectAt(request);
      await this.message(typeof method === "string" ? method : undefined, objectAt(params));
    }
  }

  /** Clients put `instructions` into the system prompt, so they are pinned like a tool's description. */
  private greeting(result: JsonObject): JsonObject | undefined {
    const { pins, reportOnly, log, commands } = this.context;
    if (Object.keys(result).length === 0) return undefined;
    const instructions = pick(result, (key) => folded(key) === "instructions");
    if (pins.see("instructions", canonicalJson(instructions)) === "accepted" || reportOnly) return undefined;
    log(`the server's instructions are withheld until accepted with \`${commands.accept}\``);
    return pick(result, (key) => !(key in instructions));
  }

  /** A list that differs from its first sight may hold a name that an outsider chose. It passes, and taints. */
  private async list(method: string, params: JsonObject, answer: Answer): Promise<void> {
    const page = params.cursor == null ? 1 : (this.pages.get(method) ?? 1) + 1;
    this.pages.set(method, page);
    const result = objectAt(answer, "result");
    // Some servers say that they have no such list with an error of their own.
    const [part, seen] =
      "error" in answer
        ? ["error", answer]
        : [`page ${page}`, { ...unwrapped(result), isLast: result.nextCursor == null }];
    if (this.context.pins.see(`${method}, ${part}`, canonicalJson(seen)) === "accepted") return;
    await this.taint(`a change in the server's ${method}`);
  }

  /** A policy has no labels for resources and prompts, which can hold whatever the server's tools can read. */
  private content(method: string, { uri }: JsonObject, result: JsonObject): Promise<void> {
    if (method === "resources/read") {
      const texts = listAt(result, "contents").flatMap(textsOfBlock);
      return this.taint(typeof uri === "string" ? uri : "a resource", texts, true);
    }
    if (method !== "prompts/get") return this.taint("a server's answer");
    const texts = listAt(result, "messages").flatMap((message) => textsOfBlock(objectAt(message).content));
    return this.taint("a server's prompt", texts, true);
  }
}

function notification(name: string): string {
  return `notifications/${name}`;
}

function unwrapped(result: JsonObject): JsonObject {
  return pick(result, (key) => !WRAPPING.has(key));
}

/** An empty result, or the error that tells a client that the server lacks a feature. */
function saysNothing(method: string, answer: Answer): boolean {
  if ("error" in answer) return objectAt(answer.error).code === ErrorCodes.MethodNotFound && !CONTENT.has(method);
  return answer.result === null || (isObject(answer.result) && Object.keys(unwrapped(answer.result)).length === 0);
}
