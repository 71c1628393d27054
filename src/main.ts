import { run } from "./cli/run.ts";

// Should the event loop ever run dry before a command has finished, that must not look like success.
process.exitCode = 1;
run(process.argv.slice(2)).then((status) => process.exit(status));
