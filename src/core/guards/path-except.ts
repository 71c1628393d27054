import { picomatch } from "../libraries.ts";

const MAX_COMPILED = 1000;
const compiled = new Map<string, RegExp>();

/** Whether a glob, taken from any of the roots, matches the absolute `path` or a folder above it. */
export function matchesExcept(glob: string, path: string, roots: readonly string[], separator: string): boolean {
  const pattern = compile(glob);
  const asFolder = (text: string): string => `${fold(text).split(separator).filter(Boolean).join("/")}/`;
  const folder = asFolder(path);
  // People write a leading slash both for the root, as in .gitignore, and for a full path.
  const prefixes = roots.map((root) => asFolder(root).replace(/^\/$/, "")).concat(glob.startsWith("/") ? [""] : []);
  return prefixes.some((prefix) => folder.startsWith(prefix) && pattern.test(folder.slice(prefix.length, -1)));
}

function compile(glob: string): RegExp {
  let pattern = compiled.get(glob);
  if (!pattern) {
    const names = fold(glob)
      .split("/")
      .filter((name) => name !== "" && name !== ".");
    // picomatch would read a folder such as `(admin)` as a regex group.
    const escaped = [...names, "**"].join("/").replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, "\\($1\\)");
    const options = { dot: true, nonegate: true, windows: false, flags: "s" };
    // `name*/**` does not match `name` itself, so the glob is tried with and without its tail.
    const sources = [escaped, escaped.replace(/(?:\/\*\*)+$/, "")].map(
      (form) => picomatch().makeRe(form, options).source,
    );
    pattern = new RegExp(sources.join("|"), "s");
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(glob, pattern);
  }
  return pattern;
}

/** Makes equal the names that some disk takes as equal: by case, by Unicode form, or but for invisible characters. */
function fold(text: string): string {
  const visible = text.replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");
}
