import { createRequire } from "node:module";

// Large libraries that most runs never use. Each is loaded at first use, because an editor hook pays for start-up on
// every tool call. build.mjs puts them into the bundle as text, which the engine need not parse until then.
const require = createRequire(import.meta.url);

function once<T>(load: () => T): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= load();
    return loaded;
  };
}

export const re2 = once((): typeof import("re2js") => require("re2js"));
export const cel = once((): typeof import("@marcbachmann/cel-js") => require("@marcbachmann/cel-js"));
export const unbash = once((): typeof import("unbash") => require("unbash"));
export const redis = once((): typeof import("@redis/client") => require("@redis/client"));
export const topLevelDomains = once((): string[] => require("tlds"));
export const picomatch = once((): typeof import("picomatch") => require("picomatch"));
export const jsonc = once((): typeof import("jsonc-parser") => require("jsonc-parser"));
export const ipaddr = once((): typeof import("ipaddr.js") => require("ipaddr.js"));
export const lruCache = once((): typeof import("lru-cache") => require("lru-cache"));
