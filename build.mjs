import { execFileSync } from "node:child_process";
import { chmod, copyFile, readFile, rm, writeFile } from "node:fs/promises";
import * as esbuild from "esbuild";
import { noticesFor } from "./scripts/notices.mjs";

const common = { bundle: true, platform: "node", target: "node20.19", mainFields: ["module", "main"] };

/** Every file that has code in a bundle. */
const bundled = [];

async function build(options) {
  const result = await esbuild.build({ ...options, metafile: true });
  for (const { inputs } of Object.values(result.metafile.outputs)) {
    bundled.push(...Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0));
  }
  return result;
}

/** Hands the `require("name")` calls of src/core/libraries.ts to the bundler, after `rewrite`. */
function libraries(rewrite = (source) => source) {
  return {
    name: "libraries",
    setup(bundler) {
      bundler.onLoad({ filter: /core[\\/]libraries\.ts$/ }, async ({ path }) => {
        const source = (await readFile(path, "utf8")).replace(/^.*createRequire.*$/gm, "");
        return { contents: await rewrite(source), loader: "ts" };
      });
    },
  };
}

/** Replaces each call by that library's bundled text, which is parsed only when it is used. */
async function asText(source) {
  let contents = `${source}\n${evaluate}`;
  for (const [call] of source.matchAll(/require\("[^"]+"\)/g)) {
    const stdin = { contents: `module.exports = ${call}`, resolveDir: import.meta.dirname };
    const { outputFiles } = await build({ ...common, stdin, format: "cjs", minify: true, write: false });
    contents = contents.replace(call, () => `evaluate(${JSON.stringify(outputFiles[0].text)})`);
  }
  return contents;
}

/** Copied into the bundle. A library can require the runtime's own modules, and nothing from the disk. */
function evaluate(text) {
  const module = { exports: {} };
  const builtin = (name) => {
    const found = process.getBuiltinModule(name);
    if (!found) throw new Error(`Cannot find module '${name}'`);
    return found;
  };
  new Function("module", "exports", "require", text)(module, module.exports, builtin);
  return module.exports;
}

/** An `import` of a built-in module is hoisted and loaded at start. This loads it with the code that uses it. */
const builtinsOnDemand = {
  name: "builtins-on-demand",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "builtin" }));
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)})`,
    }));
  },
};

const program = { ...common, entryPoints: ["src/main.ts"], minifySyntax: true, minifyWhitespace: true };

await build({
  ...program,
  outfile: "dist/callgate.mjs",
  format: "esm",
  banner: { js: "#!/usr/bin/env node" },
  plugins: [libraries(asText), builtinsOnDemand],
});
await chmod("dist/callgate.mjs", 0o755);

await build({ ...common, entryPoints: ["src/client.ts"], outfile: "dist/client.mjs", format: "esm" });
await copyFile("src/client/api.ts", "dist/client.d.mts");

await writeFile("dist/THIRD-PARTY-NOTICES.txt", noticesFor(bundled));

// Bun's executable starts and decides faster than Node's; docs/benchmarks.md has the figures. Its bytecode is loaded
// lazily, so the libraries go in as code.
if (process.argv.includes("--binary")) {
  const entry = "dist/binary.cjs";
  await build({ ...program, outfile: entry, format: "cjs", plugins: [libraries(), builtinsOnDemand] });
  // By default the binary would read these files from the working directory, and run code that they name.
  const sealed = ["bunfig", "dotenv", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`);
  const flags = ["--compile", "--bytecode", ...sealed, "--outfile=dist/callgate"];
  execFileSync("node_modules/.bin/bun", ["build", entry, ...flags], { stdio: "inherit" });
  await rm(entry);
}
