// The real daemon, behind a relay that misbehaves when a call names a fault. The three clients' tests share it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** Longer than the time-out that the tests set, and shorter than twice that. */
const STALL_MS = 4000;

const bundle = fileURLToPath(new URL("../../dist/callgate.mjs", import.meta.url));
const daemon = spawn(process.execPath, [bundle, ...process.argv.slice(2)], { stdio: ["pipe", "pipe", "inherit"] });
const requests = createInterface({ input: process.stdin });
let overtaken;
let held = "";

requests.on("close", () => daemon.stdin.end());
requests.on("line", (line) => {
  if (line.includes("fault_die")) {
    console.error("last words");
    process.exit(3);
  }
  if (line.includes("fault_null")) return daemon.stdin.write("{\n");
  if (line.includes("fault_overtake")) overtaken = JSON.parse(line).id;
  if (line.includes("fault_stall")) {
    requests.pause();
    setTimeout(() => requests.resume(), STALL_MS);
  }
  daemon.stdin.write(`${line}\n`);
});

createInterface({ input: daemon.stdout }).on("line", (line) => {
  if (JSON.parse(line).id === overtaken) held = `${line}\n`;
  else {
    process.stdout.write(`${line}\n${held}`);
    held = "";
  }
});
