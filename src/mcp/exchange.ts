import type { Eventual } from "../core/eventual.ts";
import type { JsonObject } from "../core/json/value.ts";
import type { Answer, Id, Message } from "./message.ts";
import type { Peer } from "./peer.ts";

type Response = Pick<Message, "body" | "bytes">;
/** Called once for each of the client's messages: with its response, or with nothing if it gets none. */
export type Finish = (response?: Response) => Eventual<void>;

/** One message of the client, from its arrival to its response. */
export class Exchange {
  /** What the server was sent. Until then, nothing that the server says answers this request. */
  forwarded: JsonObject | undefined;
  /** Withdraws the question that a person is being asked about it. */
  question: AbortController | undefined;
  isOver = false;

  constructor(
    readonly message: Message,
    private readonly finish: Finish,
  ) {}

  answer(answer: Answer, id: Id | null | undefined = this.message.id): Eventual<void> {
    return this.end(id === undefined ? undefined : { body: { jsonrpc: "2.0", id, ...answer } });
  }

  end(response?: Response): Eventual<void> {
    if (this.isOver) return;
    this.isOver = true;
    this.question?.abort();
    return this.finish(response);
  }
}

/** A batch is taken apart for the server, and its responses are put together again for the client. */
export function finishFor(client: Peer, batchSize: number | undefined): Finish {
  if (batchSize === undefined) return (response) => response && client.send(response.bytes ?? response.body);
  const bodies: JsonObject[] = [];
  let left = batchSize;
  return (response) => {
    if (response) bodies.push(response.body);
    return --left === 0 && bodies.length > 0 ? client.send(bodies) : undefined;
  };
}
