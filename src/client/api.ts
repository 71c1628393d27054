// The client's public types. This file imports nothing and holds no code, because it is shipped as it is, as the
// package's declarations. The compiler holds the client to it on one side, and to the daemon's methods on the other.

/** Starts a daemon. Rejects with the daemon's own message if it cannot start. */
export declare function start(options?: StartOptions): Promise<Callgate>;

/** No answer could be had. Treat it as a refusal. */
export declare class CallgateError extends Error {
  /** The JSON-RPC error code, if the daemon itself turned the request down. */
  readonly code: number | undefined;
}

/** A guarded call did not run. The message is safe to hand back to the model. */
export declare class Refused extends Error {
  readonly decision: Decision;
}

export interface StartOptions {
  /** A file's path (default `callgate.yaml`), or the policy itself, whose paths start at the working directory. */
  readonly policy?: string | object;
  /** The program and its first arguments. The default is the daemon in this package. */
  readonly command?: readonly string[];
  /** More flags for `callgate serve`, such as `["--audit", "audit.jsonl"]`. */
  readonly flags?: readonly string[];
  /** For each request; default 30,000. `fetch` and `extract` get five minutes more. */
  readonly timeoutMs?: number;
  /** Print each refusal on stderr. */
  readonly verbose?: boolean;
}

export interface Decision {
  readonly allowed: boolean;
  /** Implies `allowed: false`. */
  readonly needsApproval: boolean;
  readonly rule: string;
  /** Safe to hand back to the model. */
  readonly reason: string;
  readonly approval?: Approval;
  /** For each host that was looked up, the addresses that were checked. */
  readonly addresses?: Readonly<Record<string, readonly string[]>>;
  /** In report-only mode, the verdict that was not enforced. */
  readonly wouldBe?: "ask" | "deny";
}

export interface Approval {
  readonly id: string;
  /** The call, written for the person who decides. */
  readonly preview: string;
  readonly expiresAt: string;
}

export interface RouteOptions {
  readonly allowlist?: string[];
  /** For a host that tracks taint itself. Not for named sessions. */
  readonly tainted?: boolean;
  readonly sources?: Record<string, string>;
  readonly dryRun?: boolean;
}

export interface Observation {
  readonly source: "system" | "user" | "tool" | "model";
  readonly content: unknown;
  readonly tool?: string;
  readonly isError?: boolean;
  /** The name of the session whose model wrote the content. */
  readonly from?: string;
  readonly origin?: string;
}

export interface SessionOptions {
  /** Generated if left out. */
  readonly session?: string;
  readonly allowlist?: string[];
  readonly vars?: Record<string, unknown>;
  readonly parent?: string;
  readonly resume?: boolean;
}

export interface SessionReport {
  readonly tainted: boolean;
  readonly taintedBy?: string;
  readonly private: boolean;
  readonly privateBy?: string;
  readonly allowlist?: readonly string[];
  readonly messages: readonly { number: number; source: string; origin?: string; taints: boolean; vouches: boolean }[];
  readonly approvals: readonly { id: string; tool: string; rule: string; state: string; expiresAt: string }[];
}

export interface FetchOptions {
  /** The policy's tool that the request counts as a call to; default `fetch`. */
  readonly tool?: string;
  readonly allowlist?: string[];
  readonly sources?: Record<string, string>;
  readonly timeoutSeconds?: number;
  readonly maxBytes?: number;
}

export interface Fetched {
  /** On the last URL that was tried. The fields after `url` are there only if it allows. */
  readonly decision: Decision;
  readonly url: string;
  readonly status?: number;
  readonly contentType?: string;
  readonly text?: string;
  readonly truncated?: boolean;
}

export interface Extraction {
  readonly content: unknown;
  /** A JSON Schema of type `object`. */
  readonly schema: object;
  readonly instructions?: string;
  readonly source?: string;
}

export interface RunOptions {
  /** Asks a person. Only `true` approves. Without it, a call that needs approval is refused and stays pending. */
  readonly ask?: (approval: Approval, decision: Decision) => boolean | Promise<boolean>;
}

/** What can be done in one conversation. */
export interface Conversation {
  /** `call` is `{name, arguments}`, or a provider's own tool call. */
  route(call: object, options?: RouteOptions): Promise<Decision>;
  /** The calls of one model turn, judged against the taint as it stood before the turn. */
  routeAll(calls: readonly object[], options?: RouteOptions): Promise<readonly Decision[]>;
  markTainted(report?: { source?: string; content?: unknown }): Promise<void>;
  /** Reports something that entered the model's context. Resolves to whether the session is tainted now. */
  observe(observation: Observation): Promise<boolean>;
  /** Has the daemon check a URL and request it. */
  fetch(url: string, options?: FetchOptions): Promise<Fetched>;
  /** Taints the session, and resolves to the content wrapped in a notice that it is data. */
  fence(content: unknown, options?: { source?: string }): Promise<string>;
  /** Has a model without tools read the content, and fill in the schema's fields. */
  extract(extraction: Extraction): Promise<{ value: Record<string, unknown>; tainted: boolean }>;
  inspect(): Promise<SessionReport>;
  approve(id: string, signature?: string): Promise<void>;
  reject(id: string): Promise<void>;
  /**
   * Routes a call, runs the tool on a copy of the arguments as they were checked, and reports its result or error.
   * `args` is an object or JSON text. Rejects with `Refused` if the call may not run.
   */
  run<Args extends object, Result>(
    name: string,
    args: Args | string,
    tool: (args: Args) => Result,
    options?: RunOptions,
  ): Promise<Awaited<Result>>;
  /** Wraps a tool so that each use of it goes through `run`. */
  guard<Args extends object, Result>(
    name: string,
    tool: (args: Args) => Result,
    options?: RunOptions,
  ): (args: Args | string) => Promise<Awaited<Result>>;
}

export interface Session extends Conversation {
  readonly name: string;
  close(): Promise<void>;
}

/** A running daemon, and the connection's own session. */
export interface Callgate extends Conversation {
  openSession(options?: SessionOptions): Promise<Session>;
  /** Lets the daemon finish what it was sent, and waits for its end. */
  close(): Promise<void>;
}
