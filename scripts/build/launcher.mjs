/**
 * The only code of dist/callgate.mjs that the engine parses at start; `singleFile` copies it in. The program and each
 * large library lie behind it as text, and are compiled when they are required. Nothing is loaded from the disk.
 */
export function launch(parts, cachedFor) {
  const { Script } = process.getBuiltinModule("node:vm");
  const runtime = `${process.versions.v8} ${process.version} ${process.platform} ${process.arch}`;

  function commentIn(holder) {
    const source = holder.toString();
    return source.slice(source.indexOf("//") + 2, source.lastIndexOf("\n")).replaceAll("\n//", "\n");
  }

  function require(name) {
    if (!Object.hasOwn(parts, name)) {
      const builtin = process.getBuiltinModule(name);
      if (!builtin) throw new Error(`Cannot find module '${name}'`);
      return builtin;
    }
    const { code, cache } = parts[name];
    // V8 checks too little of a cache's origin, so any other runtime compiles the text.
    const cachedData = cache && runtime === cachedFor ? Buffer.from(commentIn(cache), "base64") : undefined;
    const module = { exports: {} };
    new Script(commentIn(code), { filename: name, cachedData }).runInThisContext()(module, module.exports, require);
    return module.exports;
  }

  require("callgate");
}
