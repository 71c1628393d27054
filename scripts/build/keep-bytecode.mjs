// Preloaded into each rehearsal of bytecode.mjs. At exit it saves what V8 has compiled of each part.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import vm from "node:vm";

vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    if (!options?.filename) return;
    const file = join(process.env.BYTECODE_FOLDER, encodeURIComponent(options.filename));
    process.on("exit", () => writeFileSync(file, this.createCachedData()));
  }
};
