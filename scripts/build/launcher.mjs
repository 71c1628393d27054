/**
 * The only code of dist/callgate.mjs that the engine parses at start; `singleFile` copies it in. The program and each
 * large library lie behind it as text, and are compiled when they are required. Nothing is loaded from the disk.
 */
export function launch(parts, cachedFor) {
  const runtime = `${process.versions.v8} ${process.version} ${process.platform} ${process.arch}`;
  const loaded = new Map();

  function textIn(holder) {
    const source = holder.toString();
    return source.slice(source.indexOf("//") + 2, source.lastIndexOf("\n")).replaceAll("\n//", "\n");
  }

  function bytesIn(holder) {
    return Buffer.from(textIn(holder), "base64");
  }

  function evaluate(filename, { code, deflated, cache }) {
    const text = code ? textIn(code) : require("node:zlib").inflateSync(bytesIn(deflated)).toString();
    // V8 checks too little of a cache's origin, so any other runtime compiles the text.
    const cachedData = cache && runtime === cachedFor ? bytesIn(cache) : undefined;
    const { Script } = require("node:vm");
    const module = { exports: {} };
    new Script(text, { filename, cachedData }).runInThisContext()(module, module.exports, require);
    return module.exports;
  }

  function require(name) {
    if (Object.hasOwn(parts, name) && !loaded.has(name)) loaded.set(name, evaluate(name, parts[name]));
    const found = loaded.get(name) ?? process.getBuiltinModule(name);
    if (!found) throw new Error(`Cannot find module '${name}'`);
    return found;
  }

  require("callgate");
}
