import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { RequestError } from "../gate/errors.ts";
import { type HeldApproval, NO_SUCH_APPROVAL } from "../gate/settling.ts";
import { cardOf } from "./card.ts";
import type { Desk } from "./desk.ts";
import html from "./page/index.html" with { type: "text" };
import script from "./page/script.js" with { type: "text" };
import style from "./page/style.css" with { type: "text" };

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string;
}

const LOOPBACK = "127.0.0.1";
const ROUTE = /^\/calls\/([0-9a-f]+)(?:\/(approve|reject))?$/;

/** The same for everyone, and served without the secret, which a browser cannot send before the script has run. */
const FILES = new Map<string | undefined, Reply>([
  ["/", { status: 200, type: "text/html", body: html }],
  ["/script.js", { status: 200, type: "text/javascript", body: script }],
  ["/style.css", { status: 200, type: "text/css", body: style }],
]);

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  "X-Frame-Options": "DENY",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  // Ends a connection whose body was refused unread.
  Connection: "close",
};

/** Serves the page until the process ends. The link holds the secret in its fragment, which browsers never send. */
export async function servePage(desk: Desk, port: number): Promise<string> {
  const server = createServer();
  await once(server.listen(port, LOOPBACK), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Error(`cannot listen on port ${port} (${error.code}); choose another with --port, or leave it out`);
  });
  const link = new URL(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`);
  const secret = randomBytes(24).toString("base64url");
  const page = new Page(desk, link.host, secret);
  server.on("request", async (request, response) => {
    const { status, type, body } = await page.answer(request).catch(failure);
    response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` }).end(body);
  });
  return `${link}#${secret}`;
}

class Page {
  /** The calls as they were sent to the browser. Only one of these can be approved. */
  private readonly shown = new Map<string, HeldApproval>();

  constructor(
    private readonly desk: Desk,
    private readonly host: string,
    private readonly secret: string,
  ) {}

  async answer({ method, url, headers }: IncomingMessage): Promise<Reply> {
    // Another site can point its own name at this address, but cannot make the browser send this Host or Origin.
    if (headers.host !== this.host) return refusal(403, "open the link exactly as the terminal shows it");
    if ((method !== "GET" || headers.origin !== undefined) && headers.origin !== `http://${this.host}`) {
      return refusal(403, "the request does not come from the approvals page");
    }
    if (headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0) {
      return refusal(413, "no request takes a body");
    }
    const file = method === "GET" && FILES.get(url);
    if (file) return file;
    if (!isSame(headers.authorization ?? "", `Bearer ${this.secret}`)) {
      return refusal(401, "open the whole link that `callgate approvals page` shows in the terminal");
    }
    if (method === "GET" && url === "/calls") return json(await this.ids());
    const [, id, verb] = ROUTE.exec(url ?? "") ?? [];
    if (id === undefined || method !== (verb ? "POST" : "GET")) return refusal(404, "there is nothing here");
    if (verb === undefined) return json(cardOf(await this.show(id)));
    if (verb === "reject") await this.desk.reject(id);
    else await this.desk.approve(this.asShown(id));
    return json({});
  }

  private async ids(): Promise<string[]> {
    const ids = new Set((await this.desk.pending()).map(({ id }) => id));
    for (const id of this.shown.keys()) if (!ids.has(id)) this.shown.delete(id);
    return [...ids];
  }

  private async show(id: string): Promise<HeldApproval> {
    const approval = this.shown.get(id) ?? (await this.desk.find(id));
    this.shown.set(id, approval);
    return approval;
  }

  private asShown(id: string): HeldApproval {
    const approval = this.shown.get(id);
    if (!approval) throw new RequestError(NO_SUCH_APPROVAL);
    return approval;
  }
}

/** Compares hashes, which are of one length, so that the time taken tells nothing about the secret. */
function isSame(given: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}

function json(value: unknown, status = 200): Reply {
  return { status, type: "application/json", body: JSON.stringify(value) };
}

function refusal(status: number, error: string): Reply {
  return json({ error }, status);
}

function failure(error: Error): Reply {
  return refusal(error instanceof RequestError ? 409 : 503, error.message);
}
