const TIMEOUT_MS = 3000;
let told = false;

/**
 * Every A and AAAA answer for a host, or none after any failure or 3 s.
 * Without `servers` ("127.0.0.1:5353") it asks the system's resolver, as the tool will, so /etc/hosts counts.
 */
export async function lookUp(host: string, servers?: readonly string[]): Promise<string[]> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<string[]>((resolve) => {
    timer = setTimeout(resolve, TIMEOUT_MS, []);
  });
  try {
    return await Promise.race([servers ? askServers(host, servers, timeout) : askSystem(host), timeout]);
  } catch (error) {
    tellIfForbidden(error as Error);
    return [];
  } finally {
    clearTimeout(timer);
  }
}

/** The decision only says that the host did not resolve. The operator is told, once, when no host ever will. */
function tellIfForbidden({ name, code }: NodeJS.ErrnoException): void {
  if (told || (name !== "NotCapable" && code !== "EPERM")) return;
  told = true;
  console.error(
    "callgate: DNS look-ups are not permitted; on Deno they need --allow-net, and dnsServers needs --allow-sys=networkInterfaces too",
  );
}

async function askSystem(host: string): Promise<string[]> {
  const { lookup } = await import("node:dns/promises");
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

async function askServers(host: string, servers: readonly string[], timeout: Promise<unknown>): Promise<string[]> {
  const { Resolver } = await import("node:dns/promises");
  const resolver = new Resolver({ timeout: TIMEOUT_MS / 3, tries: 2 });
  resolver.setServers(servers);
  // An open query would keep the process alive.
  void timeout.then(() => resolver.cancel());
  const answers = await Promise.all(
    [resolver.resolve4(host), resolver.resolve6(host)].map((query) => query.catch(noRecords)),
  );
  return answers.flat();
}

/**
 * Many hosts have only one family. Any other failure may hide a private address, so it fails the whole look-up.
 * Deno says ENOTFOUND for no records, and for a server's failure too.
 */
function noRecords(error: NodeJS.ErrnoException): string[] {
  if (error.code === "ENODATA" || error.code === "ENOTFOUND") return [];
  throw error;
}
