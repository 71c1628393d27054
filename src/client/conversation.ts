import type { Json, JsonObject } from "../core/json/value.ts";
import type { Conversation } from "./api.ts";
import type { Connection } from "./connection.ts";
import { runGuarded } from "./run.ts";

/** The methods of one session: a named one, or with an empty `scope` the connection's own. */
export function conversation(connection: Connection, scope: { readonly session?: string }): Conversation {
  const self: Conversation = {
    route: (call, options) => connection.request("route", { call: call as Json, ...options, ...scope }),
    async routeAll(calls, options) {
      return (await connection.request("routeAll", { calls: calls as Json[], ...options, ...scope })).decisions;
    },
    async markTainted(report) {
      await connection.request("markTainted", { ...report, content: report?.content as Json, ...scope });
    },
    async observe(observation) {
      const content = reportable(observation.content);
      return (await connection.request("observe", { ...observation, content, ...scope })).tainted;
    },
    fetch: (url, options) => connection.request("fetch", { url, ...options, ...scope }),
    async fence(content, options) {
      return (await connection.request("fence", { content: content as Json, ...options, ...scope })).text;
    },
    extract: ({ content, schema, ...options }) =>
      connection.request("extract", { content: content as Json, schema: schema as JsonObject, ...options, ...scope }),
    inspect: () => connection.request("inspect", scope),
    async approve(id, signature) {
      await connection.request("approve", { id, signature });
    },
    async reject(id) {
      await connection.request("reject", { id });
    },
    run: (name, args, tool, options) => runGuarded(self, name, args, tool, options),
    guard: (name, tool, options) => (args) => runGuarded(self, name, args, tool, options),
  };
  return self;
}

/** JSON leaves out what it has no word for, and the daemon refuses an observation without content. */
function reportable(content: unknown): Json {
  return content === undefined || typeof content === "function" ? null : (content as Json);
}
