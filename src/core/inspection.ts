import type { Finding } from "./decision.ts";
import type { Files } from "./guards/path.ts";
import type { CheckedLink } from "./guards/url.ts";
import type { JsonObject } from "./json/value.ts";

/** What the checks of one call can look at, and where they put what they find. */
export interface Inspection {
  readonly vars: JsonObject;
  readonly files: Files;
  readonly findings: Finding[];
  /** Each well-formed `url` argument. */
  readonly links: CheckedLink[];
  readonly tainted?: boolean;
  /** The user's latest messages. */
  readonly requests?: readonly string[];
}
