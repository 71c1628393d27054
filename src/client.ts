import type { Callgate, StartOptions } from "./client/api.ts";
import { Connection } from "./client/connection.ts";
import { conversation } from "./client/conversation.ts";
import { Daemon } from "./client/daemon.ts";
import type { JsonObject } from "./core/json/value.ts";

export { CallgateError, Refused } from "./client/errors.ts";

/** The package's entry. client/api.ts describes it. */
export async function start(options: StartOptions = {}): Promise<Callgate> {
  const daemon = new Daemon(options);
  const connection = new Connection(daemon, options.timeoutMs ?? 30_000);
  try {
    await connection.request("inspect", {});
  } catch (error) {
    daemon.child.kill("SIGKILL");
    throw error;
  }
  daemon.markStarted();
  return {
    ...conversation(connection, {}),
    async openSession(params) {
      const { session } = await connection.request("openSession", { ...params, vars: params?.vars as JsonObject });
      const close = async (): Promise<void> => {
        await connection.request("closeSession", { session });
      };
      return { ...conversation(connection, { session }), name: session, close };
    },
    close: () => connection.close(),
  };
}
