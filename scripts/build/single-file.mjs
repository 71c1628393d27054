import { deflateSync } from "node:zlib";
import { launch } from "./launcher.mjs";

const RUNTIME = `${process.versions.v8} ${process.version} ${process.platform} ${process.arch}`;
/** Every start pays for the size of the file, and only a library's users pay for inflating it. */
const LARGEST_PLAIN_LIBRARY = 256 * 1024;

/** The text of dist/callgate.mjs. `parts` maps names to CommonJS code, and `caches` some of them to V8's bytecode. */
export function singleFile(parts, caches) {
  const entries = [...parts].map(([name, code]) => {
    const text = `(function(module,exports,require){${inAscii(code)}\n})`;
    const isPacked = name !== "callgate" && text.length > LARGEST_PLAIN_LIBRARY;
    const fields = [
      isPacked ? `deflated: ${inComment(deflateSync(text).toString("base64"))}` : `code: ${inComment(text)}`,
      ...(caches.has(name) ? [`cache: ${inComment(caches.get(name).toString("base64"))}`] : []),
    ];
    return `${JSON.stringify(name)}: { ${fields.join(", ")} },\n`;
  });
  return `#!/usr/bin/env node\n${launch}\n\nlaunch({\n${entries.join("")}}, ${JSON.stringify(RUNTIME)});\n`;
}

/** A function that holds the text. The engine skips a comment four times as fast as it reads a string. */
function inComment(text) {
  if (text.includes("\r")) throw new Error("the text has a carriage return, which would end its comment");
  return `() => {\n//${text.replaceAll("\n", "\n//")}\n}`;
}

/** One wider character would make the whole file slow to decode. esbuild leaves them in regular expressions. */
function inAscii(code) {
  if (/\\[^\0-\x7f]/.test(code)) throw new Error("a backslash stands before a character that must be escaped");
  return code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
