// What a call may read and change, on a disk that exists only here. These lines are only judged. None is run.
import { posix } from "node:path";
import { describe, expect, test } from "vitest";
import { Effects } from "../../src/core/editor/effects.ts";
import { applyOwnRules } from "../../src/core/editor/own-rules.ts";
import { pathsInPatch } from "../../src/core/editor/patch.ts";
import { addPowerShellLine, addUnknownTool, protectGate } from "../../src/core/editor/protect.ts";
import { ENVIRONMENT } from "../../src/core/editor/reads.ts";
import { addShellLine } from "../../src/core/editor/shell.ts";
import { filesFound } from "../../src/core/editor/walk.ts";
import { policyOf, wire } from "../support/gate.ts";

const FILES = `callgate.yaml .env .claude/settings.json .git/config defs/tools.json src/a.ts build/out.js docs/a.md
  kit/.claude/settings.json api/.env.prod node_modules/.env callgate/README.md`
  .split(/\s+/)
  .map((path) => `/work/app/${path}`);
const disk = {
  readLink: (path) => (path === "/work/app/link" ? ".git/hooks" : undefined),
  storedName: () => undefined,
  list(folder) {
    const start = posix.join(folder, "/");
    const inside = FILES.filter((path) => path.startsWith(start));
    return inside.length > 0 ? [...new Set(inside.map((path) => path.slice(start.length).split("/")[0]))] : undefined;
  },
  entries: (folder) =>
    disk.list(folder)?.map((name) => ({
      name,
      isDirectory: () => disk.list(`${folder}/${name}`) !== undefined,
      isSymbolicLink: () => false,
    })),
  text: () => undefined,
};
const place = { cwd: "/work/app", home: "/home/ana", env: { CLAUDE_CONFIG_DIR: "/moved" }, disk };
const installation = { projects: [place.cwd], own: [["/work/app/defs/tools.json", "an import"]] };

function effectsOf(line) {
  const effects = new Effects();
  addShellLine(effects, line, place);
  return effects;
}
function readsOf(line) {
  const { reads, searches } = effectsOf(line);
  return [...new Set([...reads, ...filesFound(searches, () => true, disk)])];
}
const asks = (effects) => protectGate(effects, installation, place).length > 0;
const numbers = (count) => Array.from({ length: count }, (_, at) => at).join(" ");
/** Each row holds a line, then `≠`, then its harmless neighbour. */
const pairs = ({ raw }) =>
  raw[0]
    .trim()
    .split(/\n\s*/)
    .map((row) => row.replaceAll("§", "$").split(" ≠ "));

test.each([
  ...pairs`
    find -type f -delete ≠ find build -newer callgate.yaml -delete
    cd build; find -O3 -L .. -delete ≠ find -O3 -L build -delete
    find -D tree -delete ≠ find -D tree build -delete
    find . -delete -name '*.pyc' ≠ find . -name '*.pyc' -delete
    find . -delete -empty ≠ find . -empty -delete
    find . -printf -empty -delete ≠ find . -empty -printf x -delete
    find . -exec echo a -empty ';' -delete ≠ find . -empty -exec echo a ';' -delete
    find . -newer -empty -delete ≠ find . -mtime -1 -empty -delete
    find . -depth -samefile -empty -delete ≠ find . -depth -empty -delete
    find . -not -path -name '(' -delete ')' ≠ find . -not -path x -name '(a)' -delete
    find . '(' -not -path -name ')' -delete ≠ find . '(' -not -path x -name a ')' -delete
    find . -newer -name ! -false -delete ≠ find . -newer x -name '!a' -delete
    find . -empty $(echo -o) -delete ≠ find build -empty $(echo -o) -delete
    find . -name a $(echo -o) -delete ≠ find . -name a $(echo -o) -print
    find . -empty , -delete ≠ find . -type d -empty -delete
    find . -name '*.pyc' , -delete ≠ find . -name '*.pyc' ! -empty -delete
    find . ! '(' -name a ')' -delete ≠ find . '(' -name a -o -name b ')' -delete
    find . -not -name a -delete ≠ find . -name a -not -empty -delete
    find . -type f -o -name a -delete ≠ find . -path ./docs -prune -o -name a -exec rm {} +
    find src -exec cat {} + -exec rm callgate.yaml ';' ≠ find . -exec cat {} + -exec wc {} ';' -newer x
    find src -exec cat {} ';' -ok rm callgate.yaml ';' ≠ find . -exec echo + -exec rm ';'
    find . -exec sort -o {} a ';' ≠ find . -exec sort {} +
    find . -exec sed "$(ls)" {} + ≠ find . -exec sed -n 1p {} +
    find . -exec sort "$(ls)" ';' ≠ find . -exec uniq a ';'
    find . -exec uniq {} + ≠ find . -exec file {} +
    find src -exec call"gate" ';' ≠ find src -exec touch {} +
    mv -t docs .claude ≠ mv -t . src/a.ts
    ln -s /tmp/.claude ≠ ln -s /tmp/notes
    cp -r kit/. . ≠ cp -r docs/. .
    cp -r kit/ . ≠ mv kit/ .
    git clean ≠ git -C clean
    cat callgate.yaml | git apply ≠ git checkout main && cat callgate.yaml
    git config core.pager set ≠ git config set color.ui never
    tee $X; cd .git; tee $(echo ./config) ≠ tee $X; cd docs; tee $(echo ./config)
    cp a $(echo callgate.yaml) ≠ cp $(echo callgate.yaml) a
    mv $(echo callgate.yaml) a ≠ mv $(echo notes) a
    find -fprint callgate.yaml ≠ find -fprint list
    find . -exec sort {} -o a ';' ≠ find . -exec sort {} -u ';'
    rm callgat{d..f}.yaml ≠ rm a{1..3}.yaml
    ssh-agent callgate approvals ≠ mkdir callgate docs
    rm $X; echo callgate approvals | sh ≠ rm $X; echo callgate approvals
    touch /moved/settings.json ≠ touch /moved/cli.json
    node -e "fs.rmSync('./defs')" ≠ node -e "fs.rmSync('./build')"
    python -c "os.remove('./defs')" ≠ python -c "names.remove(defs.a, 'defs/', text.split('.'))"
    cd .claude; python -c "open('./hooks')" ≠ cd .claude; python -c "print(hooks)"
    python -c "glob('*.yaml')" ≠ python -c "print(c*e.yaml)"
    rm c*x*y*z*.yaml ≠ rm c*x*y*.yaml
    rm build/../*.yaml ≠ rm build/../*.log
    rm **/*.yaml ≠ rm */*.yaml
    rm c[!x]llgate.yaml ≠ rm c[!a]llgate.yaml
    rm -v callgate.yaml ≠ command -v callgate
    f=callgate.yaml; true || f=a; rm $f ≠ f=b; true || f=a; rm $f
    cp -r kit/ ~ ≠ cp -r docs/ .
    callgate ≠ ./callgate
    tee callgate.yaml ≠ cat callgate.yaml
    npx -c 'rm -r .' ≠ gcc -c 'rm -r .'
    strace -C rm -r . ≠ env -C build rm -r .
    timeout 5 tee callgate.yaml ≠ timeout 5 cat callgate.yaml
    echo callgate.yaml | xargs rm ≠ sudo rm a; echo callgate.yaml
    tee pr callgate.yaml ≠ gh pr comment callgate.yaml
    tar xf a.tar -C defs ≠ make -C defs
    eval 'cd .git;' 'touch config' ≠ ssh 'cd .git;' 'touch config'
    perl -e 'exec callgate' ≠ sed -i 's/x/ callgate /' README.md
    python -c 'run(callgate)' ≠ python a.py callgate
    cat callgate.yaml | python ≠ cat callgate.yaml | python a.py
    cat callgate.yaml | sh ≠ cat callgate.yaml | make
    [[ -f callgate.yaml ]] ≠ # callgate.yaml
    cd build | rm -rf * ≠ cd build && rm -rf *
    cd build & rm -rf * ≠ { cd build; rm -rf *; }
    if x; then cd build; fi; rm -rf * ≠ if x; then cd build; rm -rf *; fi
    cd build; cd -; rm -r defs ≠ cd build; cd docs; rm -r defs
    cd .git/hooks; echo >1 ≠ cd .git/hooks; echo >&2
    for d in defs; do rm -r $d; done ≠ for d in docs; do rm -r $d; done
    f=a; rm §{f%a}; echo callgate.yaml ≠ f=a; rm §{f}; echo callgate.yaml
    rm -r $PWD/defs ≠ rm -r $PWD/docs
    rm -r $HOME/.claude ≠ rm -r $HOME/docs
    tool -ocallgate.yaml ≠ tool nocallgate.yaml
    rm {callgate.yaml,{a,b}} ≠ rm a{1..3}; echo callgate.yaml
    rm ~ana/app/.claude/hooks ≠ rm '~ana'; echo callgate.yaml`,
  [`for f in ${numbers(64)} callgate.yaml; do rm $f; done`, `for f in ${numbers(64)}; do rm $f callgate; done`],
  [`echo callgate.yaml ${"$(ls)".repeat(101)}`, `echo callgate.yaml ${"$(ls)".repeat(100)}`],
  [`${"nice ".repeat(6)}echo callgate.yaml`, `${"nice ".repeat(5)}echo callgate.yaml`],
])("self-protection asks for %s, and not for its neighbour", (line, neighbour) => {
  expect([line, neighbour].map((one) => asks(effectsOf(one)))).toEqual([true, false]);
});

test.each([
  ...pairs`
    cat $(echo .env; git ls-files) ≠ cat $(git ls-files)
    cat "$(ls)" "$(git ls-files)" ≠ grep KEY "$(find src -name a.ts 2>/dev/null)"
    cat .en$(git ls-files none)v ≠ npm test -- $(ls)
    cat $(git ls-files; echo .env) ≠ cat $(git ls-files -z)
    cat §{1#$(git ls-files)} ≠ cat src/§{HOME}
    rg -g api/ KEY ≠ rg -g '*.ts' KEY
    cat $(! git ls-files) ≠ cat src/a.ts
    (echo .env; git ls-files) | xargs cat ≠ ls; git ls-files | xargs cat
    git ls-files; xargs cat ≠ git ls-files | xargs cat 2>/dev/null
    git ls-files | xargs cat <<< .env ≠ git ls-files | xargs grep KEY | sort
    git ls-files | xargs cat < list ≠ cat < list
    find ' .env ' -name a.ts 2>&1 | xargs cat ≠ find . -name a.ts | xargs cat
    find ' .env ' -name a.ts |& xargs cat ≠ find . -name a.ts -print0 | xargs -0 cat
    find src -name a.ts -printf .env | xargs cat ≠ find src -name a.ts -printf .env
    find . -print -name a.ts | xargs cat ≠ find . -name a.ts -o -name b.ts | xargs cat
    find . -not -path -name -print | xargs cat ≠ find . -not -path x -name a.ts | xargs cat
    find . -type f -prune -o -name a.ts | xargs cat ≠ find . -path x -prune -o -name a.ts -print | xargs cat
    find "$(ls)" -name a.ts | xargs cat ≠ find src docs -name a.ts | xargs cat
    find . -name '*.prod' -exec cat {} + ≠ tool -ok src/a.ts
    echo src -name a.ts | xargs cat ≠ git add .env
    nohup cat .env ≠ nohup ls .env
    eval cat .env ≠ eval ls .env
    cat add .env ≠ git status .env
    node -e "read('.env')" ≠ tool "the '.env' file"
    wc --files0-from=.env ≠ wc .env
    grep -if.env src/a.ts ≠ grep -f src/a.ts docs/a.md
    cat {.env,{a,b}} ≠ cat {a,b} {1..3}
    cat ~ana/notes ≠ cat '~ana/notes'
    cd "$(ls)"; cat notes ≠ cd "$(ls)"; npm test | sort
    cd src & cat ../notes ≠ cd src && cat ../notes
    cd ~; rg KEY ≠ cd ~; rg --files
    grep -r KEY ≠ sort -r -u
    grep -r KEY api ≠ grep -r KEY src
    grep -rl KEY . ≠ grep --recursive -l KEY src
    grep -rq KEY ≠ grep -q KEY src/a.ts
    grep -r -e --include=a -e KEY ≠ grep -r --include=a -e KEY
    grep -r -- KEY . --include=a ≠ grep -r KEY . --include=a
    grep -r -e KEY -e src ≠ grep -r -e KEY src
    grep -r --exclude a src ≠ grep -r --exclude a KEY src
    grep -rc KEY . ≠ grep -rc KEY src
    grep -rleKEY api src ≠ grep -rl api src
    grep -r --include='*.prod' KEY ≠ grep -r --include='*.ts' --exclude=a.ts KEY
    grep -r --exclude=a --include='*.ts' KEY ≠ grep -r --exclude-dir=a --include='*.ts' KEY
    grep -r --include='*.ts' --include '*' KEY . ≠ grep -r --include='*.ts' --exclude='*' KEY .
    rg -iuu KEY ≠ rg -i KEY
    rg --hidden -l KEY ≠ rg --hidden --files
    rg -uur --files KEY ≠ rg -uu --files
    rg -uu -e --files ≠ rg -uu -e KEY src
    rg -tsh KEY ≠ rg -tts KEY
    rg --type all KEY ≠ rg --type py KEY
    rg --type-add 'py:.e*' -tpy KEY ≠ rg -Tpy KEY
    rg --ignore-file list KEY ≠ rg --ignore-case KEY
    rg -uu -Tgo KEY ≠ rg -uu -go KEY
    rg -uu --colors -ga KEY ≠ rg -uu --colors a -ga KEY
    rg -uu -g '!*.md' KEY ≠ rg -uu -g '!a.md' -g '*.md' KEY
    cat .e[!x]v ≠ cat .e[!n]v
    cat .E[!x]V ≠ cat .E[!x]W
    git ls-files "$(ls)" | xargs cat ≠ git ls-files src | xargs cat
    find "$(ls)" -exec cat {} + ≠ find src -exec cat {} +
    find 'a .env b' -name a.ts | xargs cat ≠ find 'a .env b' -name a.ts -exec cat {} +
    find . -name '\.env' -exec cat {} + ≠ find . -name 'a.env' -exec cat {} +
    find . -name "$(ls)" -exec cat {} + ≠ find src -name "$(ls)" -exec cat {} +
    cd "$(ls)"; rg KEY ≠ cd "$(ls)"; rg --files
    git -C api grep --untracked KEY ≠ git -C api log --untracked
    git --no-pager grep --untracked KEY ≠ git --no-pager grep KEY
    for g in '*' a; do rg -g "a$g" -e KEY; done ≠ rg -g 'a*.ts' -e KEY
    for g in x; do rg -e$g src; done ≠ rg -ex src
    rg -g '#x' -uu KEY ≠ rg -g 'x' -uu KEY
    find src -name a.ts |& xargs cat ≠ find src -name a.ts | xargs cat
    cd .git; git diff /work/app/api a ≠ git diff api a
    rg -g '*' -e KEY . ≠ rg -g '*.ts' -e KEY .
    rg '-g**/*' KEY ≠ rg --glob='src/*.ts' KEY
    diff -c . build ≠ diff -r src build
    git grep --no-index KEY ≠ git grep KEY
    git diff --no-index -l1 . build ≠ git diff . build`,
  [`${"env ".repeat(6)}cat src/a.ts`, `${"env ".repeat(5)}cat src/a.ts`],
  [`for f in ${numbers(64)} .env; do cat $f; done`, `for f in ${numbers(64)}; do cat $f; done`],
  ["cd a; cd b; cd c; cd d; true && cd ~; cat notes", "cd a; cd b; cd c; cd d; cat notes"],
  [`cat .env ${"$(ls)".repeat(101)}`, "# cat .env"],
])("%s may read a secret, and %s may not", (line, neighbour) => {
  const isSecret = (path) => /\/\.env/.test(path) || !posix.join(path, "/").startsWith("/work/app/");
  expect([line, neighbour].map((one) => readsOf(one).some(isSecret))).toEqual([true, false]);
});

test.each([
  ["tool KEY=", ["KEY="]],
  [`tool '${"some prose ".repeat(30)}' a`, ["a"]],
  ["grep -r KEY kit", ["kit", "kit/.claude/settings.json"]],
  ["grep -r --include='.env*' KEY", ["--include=.env*", ".env*", ".env", ".", "api/.env.prod"]],
])("%s reads just these", (line, reads) => {
  expect(readsOf(line).sort()).toEqual(reads.map((path) => `/work/app/${path}`).sort());
});

test("a PowerShell line may read whatever it names", () => {
  const readsSecret = (line) => {
    const effects = new Effects();
    addPowerShellLine(effects, line, place);
    return effects.reads.has("/work/app/.env");
  };
  expect(["Get-Content '.env'", "Get-Content src/a.ts"].map(readsSecret)).toEqual([true, false]);
});

test("a line that cannot be followed is kept once, however many of its commands lead there", () => {
  const { code, reads } = effectsOf(`rm $X; rm $Y; rm $Z`);
  expect([code.length, reads.has(ENVIRONMENT)]).toEqual([1, true]);
});

describe("a tool that nothing is known of", () => {
  const asksFor = (name, args) => {
    const effects = new Effects();
    addUnknownTool(effects, name, wire(args), place);
    return asks(effects);
  };

  test.each([
    ["write_file", { path: `${"./".repeat(3000)}callgate.yaml` }, { content: `${"a/".repeat(3000)}callgate.yaml` }],
    ["write_file", { path: "a\n/../callgate.yaml" }, { content: "See\nrepo/callgate.yaml" }],
    ["write_file", { path: "callgate.yaml\n" }, { path: "callgate.yml\n" }],
    ["write_file", { path: "link/../config" }, { path: "docs/../config" }],
    ["run", { code: "rm('./c*')" }, { code: `rm('./${"c".repeat(70_000)}*')` }],
    ["run", { argv: ["chmod", 0, "."] }, { tags: ["chmod", "0", "."] }],
    ["run", { commands: [{ command: "rm -r ." }] }, { commands: [{ command: "ls" }] }],
    ["delete_files", { "./defs": true }, { defs: true }],
  ])("%s, case %#", (name, args, neighbour) => {
    expect([asksFor(name, args), asksFor(name, neighbour)]).toEqual([true, false]);
  });
});

test.each([
  ["--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+a", ["new"]],
  ["diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new", ["old", "new"]],
  ["diff --git a/old b/new\ncopy from old\ncopy to new", ["new"]],
  ["--- a heading ---\nand some prose", []],
  ["*** Begin Patch\n*** Update File: a.sql\n@@ -1 +1 @@\n--- a comment\n*** End Patch", ["a.sql"]],
])("the patch %j changes %j", (patch, paths) => expect(pathsInPatch(patch)).toEqual(paths));

test("a rule is given a host's own call only if it names that tool", () => {
  const rule = (id, tools) => `{ id: ${id}, tools: ${tools}, when: "true", then: deny }`;
  const policy = policyOf(`{version: 1, tools: {"*": {effect: read, args: any}},
    rules: [${rule("named", '["*", Bash]')}, ${rule("other", '["*", Read]')}]}`);
  const findings = applyOwnRules({ policy, session: { vars: wire({}) } }, { name: "Bash", arguments: wire({}) });
  expect(new Set(findings.map((finding) => finding.rule))).toEqual(new Set(["named"]));
});
