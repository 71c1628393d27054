import { chmod, copyFile, readFile, writeFile } from "node:fs/promises";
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

/** Turns each `require("name")` of src/core/libraries.ts into that library's bundled text, evaluated at first use. */
const librariesAsText = {
  name: "libraries-as-text",
  setup(bundler) {
    bundler.onLoad({ filter: /core[\\/]libraries\.ts$/ }, async ({ path }) => {
      let contents = (await readFile(path, "utf8"))
        .replace(/^import .*createRequire.*$/m, "")
        .replace(/^const require = .*$/m, `const evaluate = ${evaluate};`);
      for (const [call] of contents.matchAll(/require\("[^"]+"\)/g)) {
        const stdin = { contents: `module.exports = ${call}`, resolveDir: import.meta.dirname };
        const { outputFiles } = await build({ ...common, stdin, format: "cjs", minify: true, write: false });
        contents = contents.replace(call, () => `evaluate(${JSON.stringify(outputFiles[0].text)})`);
      }
      return { contents, loader: "ts" };
    });
  },
};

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

await build({
  ...common,
  entryPoints: ["src/main.ts"],
  outfile: "dist/callgate.mjs",
  format: "esm",
  banner: { js: "#!/usr/bin/env node" },
  plugins: [librariesAsText, builtinsOnDemand],
});
await chmod("dist/callgate.mjs", 0o755);

await build({ ...common, entryPoints: ["src/client.ts"], outfile: "dist/client.mjs", format: "esm" });
await copyFile("src/client/api.ts", "dist/client.d.mts");

await writeFile("dist/THIRD-PARTY-NOTICES.txt", noticesFor(bundled));
