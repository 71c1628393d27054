import { setTimeout as sleep } from "node:timers/promises";
import type { RESP_TYPES, RedisClientType } from "@redis/client";
import { redis } from "../core/libraries.ts";
import { StoreError } from "./store.ts";

const DEADLINE_MS = 1500;
/** While the server is down, a new attempt to reach it starts this long after the last, and is awaited this long. */
const RETRY_MS = 100;

/** What the server's errors mean, by their first word. Their own text is not passed on: it can quote a command. */
const CAUSES = new Map([
  ["OOM", "the Redis server is full"],
  ["NOAUTH", "the Redis server wants a password; put it in CALLGATE_REDIS_PASSWORD"],
  ["WRONGPASS", "the Redis server refuses the user name or password"],
  ["NOPERM", "the Redis user may not run scripts on keys that start with callgate:"],
  ["READONLY", "the Redis server is a replica; name its primary"],
  ["MISCONF", "the Redis server cannot save its data"],
  ["WRONGTYPE", "a key on the Redis server is corrupt"],
]);

type Client = RedisClientType<None, None, None, 2, { [RESP_TYPES.BLOB_STRING]: BufferConstructor }>;
type None = Record<never, never>;

/** Other users of the machine can see a command line, but not the environment. A password in the address wins. */
function withPassword(address: string): string {
  const url = new URL(address);
  url.password ||= encodeURIComponent(process.env.CALLGATE_REDIS_PASSWORD ?? "");
  return url.href;
}

function newClient(url: string): Client {
  const { createClient, RESP_TYPES } = redis();
  // No queue and no second try: a command that is sent again later could take effect after its call was denied.
  return createClient({
    url: withPassword(url),
    RESP: 2,
    disableOfflineQueue: true,
    disableClientInfo: true,
    socket: { reconnectStrategy: false, connectTimeout: DEADLINE_MS },
    commandOptions: { timeout: 0, typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } },
  });
}

/** One connection, made again when it is needed. Every command is answered or fails within the deadline. */
export class RedisConnection {
  private client: Client;
  private greeted: Client | undefined;
  private connecting: Promise<unknown> | undefined;
  private failure: { readonly client: Client; readonly error: StoreError; readonly at: number } | undefined;

  /** Connects at first use. */
  constructor(private readonly url: string) {
    try {
      this.client = newClient(url);
    } catch {
      throw new StoreError(
        "--state is not a valid Redis address; write redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]",
      );
    }
  }

  async send<Reply>(command: string[]): Promise<Reply> {
    if (!this.isUp) await this.connect();
    const { client } = this;
    if (!this.isUp) throw this.failure?.error ?? explain(undefined);
    return this.inTime(client, client.sendCommand<Reply>(command));
  }

  close(): void {
    if (this.client.isOpen) this.client.destroy();
  }

  private get isUp(): boolean {
    return this.client === this.greeted && this.client.isReady;
  }

  /** Only the first attempt is awaited in full, so that requests which queue behind a dead server all fail at once. */
  private connect(): Promise<unknown> | undefined {
    if (this.client.isOpen) return this.connecting;
    if (this.failure && performance.now() - this.failure.at < RETRY_MS) return undefined;
    const client = newClient(this.url).on("error", () => {});
    this.client = client;
    const recovered = (): void => {
      this.greeted = client;
      this.failure = undefined;
    };
    // A server that wants a password says so to a short command, and just hangs up on a long one.
    const greeted = client.connect().then(() => client.ping());
    const attempt = this.inTime(client, greeted).then(recovered, () => {});
    this.connecting = this.failure ? Promise.race([attempt, sleep(RETRY_MS)]) : attempt;
    return this.connecting;
  }

  private inTime<T>(client: Client, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const fail = (error: StoreError): void => {
        this.giveUp(client, error);
        reject(error);
      };
      let last: NodeJS.Immediate | undefined;
      // One more turn of the event loop: if this process was the slow one, the answer is waiting to be read.
      const timer = setTimeout(() => {
        last = setImmediate(() => fail(new StoreError("the Redis server does not answer")));
      }, DEADLINE_MS);
      work
        .then(resolve, (error) => {
          // A replica that was the primary stays connected, while its name may already lead to the new one.
          if (client === this.greeted && client.isReady && codeOf(error) !== "READONLY") reject(explain(error));
          else fail(this.failure?.client === client ? this.failure.error : explain(error));
        })
        .finally(() => {
          clearTimeout(timer);
          clearImmediate(last);
        });
    });
  }

  private giveUp(client: Client, error: StoreError): void {
    if (client === this.client) this.failure = { client, error, at: performance.now() };
    if (client.isOpen) client.destroy();
  }
}

function codeOf(error: unknown): string | undefined {
  const { code, message = "" } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  return code ?? /^[A-Z]{3,20}\b/.exec(message)?.[0];
}

function explain(error: unknown): StoreError {
  const code = codeOf(error);
  if (code === undefined) return new StoreError("the connection to the Redis server is lost");
  return new StoreError(CAUSES.get(code) ?? `the Redis server cannot be used (${code})`);
}
