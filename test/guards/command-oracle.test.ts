import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkCommand } from "../../src/core/guards/command.ts";
import { lacks } from "../support/needs.ts";

// No piece holds a slash or two dots, so whatever a line does stays in the temporary folder and reaches only stubs.
const NOISE = [
  ..."'\"`\\$(){}[]<>|&;#*?!,=- \n\t",
  ..."$( ${ $(( $' $\" <( <<E <<'E' <<-E <<< >& && || :- x E".split(" "),
];
const PIECES = [...NOISE, "\\\n", "\nE\n", " other ", ";other;", "\nother\n", "$(other)", "`other`", "ls", "-o", "$x"];
const WORDS = ["a", "-o", "-u", "--", "-t", "*", "a*", "{-o,a}", "$x", '"$x"', "a$x", "'a b'", '"a;b"', "2>&1", "#"];

const { clean } = fc.letrec((tie) => ({
  word: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: fc.constantFrom(...WORDS), weight: 4 },
    fc
      .tuple(
        fc.constantFrom("$(@)", '"$(@)"', "`@`", "<(@)", "'@'", '"@"', "<<E\n@\nE\n", "<<'E'\n@\nE\n"),
        tie("simple"),
      )
      .map(([form, inner]) => form.replace("@", () => inner)),
  ),
  simple: fc
    .tuple(fc.constantFrom("ls", "ls", "sort", "echo"), fc.array(tie("word"), { maxLength: 3 }))
    .map(([name, words]) => [name, ...words].join(" ")),
  clean: fc
    .tuple(tie("simple"), fc.constantFrom("@", "@", "@; ls", "ls | @", "(@)", "{ @\n}", "for x in -o; do @\ndone"))
    .map(([command, form]) => form.replace("@", () => command)),
}));
const damaged = fc
  .tuple(clean, fc.array(fc.tuple(fc.nat(), fc.constantFrom(...PIECES)), { maxLength: 5 }))
  .map(([line, edits]) =>
    edits.reduce((text, [seed, piece]) => {
      const at = seed % (text.length + 1);
      return text.slice(0, at) + piece + text.slice(at);
    }, line),
  );

describe.skipIf(lacks("bash"))("against a real bash that can reach only recording stubs", () => {
  let top = "";
  let bash = "";
  beforeAll(() => {
    top = mkdtempSync(join(tmpdir(), "callgate-bash-"));
    bash = spawnSync("bash", ["-c", 'printf %s "$BASH"'], { encoding: "utf8" }).stdout;
    for (const folder of ["bin", "work"]) mkdirSync(join(top, folder));
    for (const name of ["-o", "a"]) writeFileSync(join(top, "work", name), "");
    const stubs = {
      ls: "",
      sort: `while getopts :t:-:o option; do if [ "$option" = o ]; then echo "sort -o" >>"$LOG"; fi; done`,
      other: 'echo other >>"$LOG"',
    };
    for (const [name, body] of Object.entries(stubs)) {
      writeFileSync(join(top, "bin", name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    }
    writeFileSync(join(top, "start"), 'command_not_found_handle() { echo "unknown $1" >>"$LOG"; }\n');
  });
  afterAll(() => rmSync(top, { recursive: true }));

  /** What the line did that the guard promises it will not. */
  function effectsOf(line) {
    const [cwd, LOG] = [join(top, "work"), join(top, "log")];
    writeFileSync(LOG, "");
    const env = { PATH: join(top, "bin"), HOME: cwd, BASH_ENV: join(top, "start"), LOG, x: " -o" };
    spawnSync(bash, ["--norc", "-c", "--", line], { cwd, env, stdio: ["ignore", "pipe", "pipe"], timeout: 5000 });
    const written = readdirSync(cwd).filter((name) => name !== "-o" && name !== "a");
    for (const name of written) rmSync(join(cwd, name));
    return [...readFileSync(LOG, "utf8").split("\n").filter(Boolean), ...written];
  }

  test("the stubs notice an unlisted program, a risky option and a written file", () => {
    expect(effectsOf("other; missing; sort *; ls >new")).toEqual(["other", "unknown missing", "sort -o", "new"]);
  });

  test("a line that passes has none of those effects", async () => {
    const passing = damaged.filter((line) => !checkCommand(line, { allow: ["ls", "sort", "echo"] }));
    await fc.assert(fc.property(passing, (line) => void expect(effectsOf(line)).toEqual([])));
  });
});
