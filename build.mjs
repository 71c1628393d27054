import { execFileSync } from "node:child_process";
import { chmod, copyFile, readFile, rm, writeFile } from "node:fs/promises";
import * as esbuild from "esbuild";
import { bytecodeOf } from "./scripts/build/bytecode.mjs";
import { noticesFor } from "./scripts/build/notices.mjs";
import { singleFile } from "./scripts/build/single-file.mjs";

const common = { bundle: true, platform: "node", target: "node26", mainFields: ["module", "main"] };

/** Every file that has code in a bundle. */
const bundled = [];

async function build(options) {
  const result = await esbuild.build({ ...common, ...options, metafile: true });
  for (const { inputs } of Object.values(result.metafile.outputs)) {
    bundled.push(...Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0));
  }
  return result;
}

async function textOf(options) {
  return (await build({ ...options, format: "cjs", write: false })).outputFiles[0].text;
}

const librariesSource = await readFile("src/core/libraries.ts", "utf8");
const lazy = [...librariesSource.matchAll(/require\("([^"]+)"\)/g)].map(([, name]) => name);
/** Each is a part of its own. vscode-jsonrpc is imported plainly, but by nothing that a hook loads. */
const libraries = [...lazy, "vscode-jsonrpc"];

/** Makes the `require` of src/core/libraries.ts the bundle's own. */
const bundledRequire = {
  name: "bundled-require",
  setup(bundler) {
    const contents = librariesSource.replace(/^.*createRequire.*$/gm, "");
    bundler.onLoad({ filter: /core[\\/]libraries\.ts$/ }, () => ({ contents, loader: "ts" }));
  },
};

// CommonJS, because an `import` of a built-in module is hoisted, while a `require` runs with the code that uses it.
const program = {
  entryPoints: ["src/main.ts"],
  format: "cjs",
  banner: { js: '"use strict";' },
  minify: true,
  plugins: [bundledRequire],
};

// A part cannot use `import()`, so that becomes a `require` too. A literal with `\p{…}` becomes a `new RegExp`, because
// V8 builds a literal's Unicode sets each time that it parses past it.
const supported = { "dynamic-import": false, "regexp-unicode-property-escapes": false };
const parts = new Map([["callgate", await textOf({ ...program, external: libraries, supported })]]);
for (const name of libraries) {
  const stdin = { contents: `module.exports = require("${name}")`, resolveDir: import.meta.dirname };
  parts.set(name, await textOf({ stdin, minify: true }));
}

await build({ entryPoints: ["src/client.ts"], outfile: "dist/client.mjs", format: "esm" });
await copyFile("src/client/api.ts", "dist/client.d.mts");

// Bytecode differs from build to build. Without it the file is reproducible, and starts more slowly.
const bytecode = process.argv.includes("--no-bytecode") ? new Map() : bytecodeOf(parts);
await writeFile("dist/callgate.mjs", singleFile(parts, bytecode));
await chmod("dist/callgate.mjs", 0o755);

await writeFile("dist/THIRD-PARTY-NOTICES.txt", noticesFor(bundled));

// A binary is for editor hooks, and Bun's starts fastest; docs/benchmarks.md has the figures. Its bytecode is loaded
// lazily, so the libraries go in as code.
if (process.argv.includes("--binary")) {
  const entry = "dist/binary.cjs";
  await build({ ...program, outfile: entry });
  // By default the binary would read these files from the working directory, and run code that they name.
  const sealed = ["bunfig", "dotenv", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`);
  const flags = ["--compile", "--bytecode", ...sealed, "--outfile=dist/callgate"];
  execFileSync("node_modules/.bin/bun", ["build", entry, ...flags], { stdio: "inherit" });
  await rm(entry);
}
