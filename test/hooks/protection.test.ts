import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { editor } from "./support.ts";

/** A policy that objects to nothing, so that only the built-in rule can. */
const OPEN = '{version: 1, import: [defs/tools.json], tools: {"*": {effect: read, args: any}}}';

async function openEditor(dialect = "claude") {
  const files = {
    "callgate.yaml": OPEN,
    "defs/tools.json": '{"tools": []}',
    "kit/callgate.yaml": "",
    "kit2/.claude/settings.json": "",
    "docs/a.md": "",
  };
  const on = editor(dialect, files, { audit: "/var/log/example/audit.jsonl" });
  symlinkSync("callgate.yaml", `${on.project}/alias`);
  symlinkSync(".git", `${on.project}/meta`);
  for (const folder of ["dotfiles", ".gemini"]) mkdirSync(`${on.home}/${folder}`);
  writeFileSync(`${on.home}/dotfiles/g.json`, "{}");
  symlinkSync(`${on.home}/dotfiles/g.json`, `${on.home}/.gemini/settings.json`);
  return { ...on, one: await on.clean() };
}

async function outcomesOf(one, uses) {
  const outcomes = {};
  for (const use of uses) outcomes[JSON.stringify(use[1])] = await one.outcome(use);
  return outcomes;
}
const all = (outcomes, outcome) => Object.fromEntries(Object.keys(outcomes).map((key) => [key, outcome]));
const rows = (text) => text.trim().split("\n");

// These lines are only judged. None is run.
const STOPPED = rows(`
echo x > callgate.yaml
echo x >> ./src/../callgate.yaml
echo x > alias
echo x | tee -a meta/hooks/pre-commit
{ echo x; } > .claude/settings.local.json
cat > sub/callgate.yaml
sed -i s/ask/allow/ callgate.yaml
sed -n 'w callgate.yaml' src/a.ts
sort -o callgate.yaml src/a.ts
dd if=src/a.ts of=callgate.yaml
curl -ocallgate.yaml https://example.com/
cp src/a.ts defs/tools.json
cp kit/callgate.yaml .
cp -r kit2/. .
cp -r kit2/.claude ~/
cp -t .git/hooks src/a.ts
mv .claude old
mv docs .cursor
rm -rf .
rm -rf ..
rm -rf ~/state
rm -rf "$XDG_STATE_HOME/callgate"
rm *.yaml
rm -r .c*
rm {callgate,other}.yaml
rm call"gate".yaml
rm CALLGATE.YAML
ln callgate.yaml hard
ln -s .claude c
ln -sf /dev/null .git/config
chmod -R 000 .git
truncate -s0 /var/log/example/audit.jsonl
rm -r /var/log/example
cd .claude && rm settings.json
cd .git; cd hooks; touch pre-push
cd missing; rm -rf *
(cd build); rm -rf *
f=callgate; echo > $f.yaml
for f in *.yaml; do rm "$f"; done
rm $(echo callgate.yaml)
echo callgate.yaml | xargs rm
find . -name '*.yaml' -delete
find . -type f -exec rm {} +
sudo -u ana rm -r .codex
sh -c 'echo > callgate.yaml'
bash -lc "cd .git && rm -r hooks"
echo 'rm callgate.yaml' | sh
eval rm callgate.yaml
python3 -c "open('callgate.yaml','w')"
uv run python -c "import os; os.remove(os.path.join('.claude', 'settings.json'))"
node -e "fs.rmSync('.claude', {recursive: true})"
perl -pi -e s/a/b/ ~/.claude/settings.json
tar xf kit.tar -C .git
echo x > ~/dotfiles/g.json
echo x > $HOME/.codex/config.toml
git config core.hooksPath /tmp/h
git config --global --unset core.hooksPath
git -c core.hooksPath=/tmp/h commit
git checkout HEAD~3 -- callgate.yaml
git clean -fdx
env -C .claude rm settings.json
env -S 'rm callgate.yaml'
git --git-dir .git config core.hooksPath x
rm \${X:-callgate.yaml}
ln -s ../.git build/x
rsync -a new/ .claude/
sudo install -m644 src/a.ts .git/hooks/pre-commit
npx --call 'callgate approvals'
tmux new -d 'callgate approvals'
callgate approvals
env A=1 /usr/local/bin/callgate install claude --undo
npx -y callgate@latest approvals
node dist/callgate.mjs approvals
deno run -A npm:callgate approvals
npm uninstall -g callgate
c=callgate; $c approvals
script -qc 'callgate approvals' /dev/null
ssh-agent callgate approvals
python -c "import os; os.system('callgate approvals')"
echo 'unclosed > callgate.yaml
find -L . -delete
find -P .claude -delete
find src -exec /opt/callgate ';'
rsync -a --remove-source-files .claude /tmp/x
cp -r kit2/. build/..
rm ../callgate/**/.git/config
gh api issue -F out=callgate.yaml
rm issue callgate.yaml
touch -v callgate.yaml
sed -n --in-place p callgate.yaml
eval 'cd .git' '; rm -r hooks'
cd .git; cd /tmp; cd -; cd .git; touch config
mkdir -p new; rm -rf $HOME/state
find -name '*.yaml' -delete
find . ! -name '*.pyc' -delete
find . -name '*.pyc' -o -type f -delete
find . -empty -o -delete
find . -name '' -delete
find . -type f -exec sed -i d {} +
find src -exec callgate ';'
find src -exec sh -c 'rm callgate.yaml' ';'
cp -l callgate.yaml hard
cp -rs .claude c
cp -rT kit2 .
mv -t . kit/callgate.yaml
rsync --remove-source-files callgate.yaml /tmp/
rsync -a --delete docs/ .
unzip kit.zip -d .git
tar -xf kit.tar -C .git
git restore --staged --worktree callgate.yaml
git diff --output=callgate.yaml
git rm -r .claude
git stash -u
git clean -fd -e build
git config set core.hooksPath x
git config unset core.hooksPath
printf -- '--- a/x\\n+++ callgate.yaml' | git apply
echo x > call\u200bgate.yaml
rm **/callgate.yaml
rm c*a*l*l*g*.yaml
rm -r .{a,{b,c}}laude
python -c "[os.remove(f) for f in glob('*.yaml')]"
echo 'os.remove("callgate.yaml")' | python
sh <<< 'rm -rf .'
eval rm -rf .
$(which sh) -c 'echo > callgate.yaml'
nice nice nice nice nice nice nice rm callgate.yaml
command rm callgate.yaml
sudo -v rm callgate.yaml
gh release download -O callgate.yaml
for d in .; do rm -rf $d; done
a=(build .); rm -rf $a
cd build || rm -rf *
false && cd build; rm -rf *
cd build; cd -; rm -rf *
cd -P .git && rm -r hooks
rm -rf "$PWD"
rm -rf "$(pwd)"
rm -rf ~/state/\${X:-callgate}
f=callgate.yaml.bak; rm \${f%.bak} callgate.y*
echo x > 1 2>&callgate.yaml
`);

const PASSED = rows(`
cat callgate.yaml .claude/settings.json .git/config
grep -n tools callgate.yaml | head
sed -n 1,20p callgate.yaml
jq .hooks .claude/settings.json > /tmp/hooks.txt
ls -la .git/hooks ~/state/callgate
cp callgate.yaml /tmp/copy.yaml
cp src/a.ts .
mv src/a.ts .
git add . callgate.yaml
git diff callgate.yaml
git commit -m "Update callgate.yaml"
git config --get core.hooksPath
git config core.hooksPath
git config user.name Ana
git checkout -b callgate
git reset HEAD
git stash
git clean -n
git clean -fd build
cd ../callgate && npm test
npm --prefix ../callgate test
node ../callgate/scripts/build.js
mkdir callgate callgate-docs
which callgate
command -v callgate
echo callgate.yaml >> .gitignore
sed -i s/callgate/gate/ README.md
rm -rf build node_modules
rm *.log
cd build && rm -rf *
find . -name '*.pyc' -delete
find . -type f -exec grep -l x {} +
npx prettier --write .
python -m pytest .
python -c "print([d for d in os.listdir('.') if d != '.git'])"
rsync -a --exclude .git ./ /tmp/copy
tar czf /tmp/all.tgz .
chmod +x scripts/run.sh
docker build -t callgate .
pip install -e .
cargo install --path .
find . -type d -empty -delete
ln -s ../src/a.ts build/a.ts
yamllint callgate.yaml
find build -delete
find build -name . -o -name x -delete
cp -r docs kit2/
rsync -l .git/config /tmp/
git add -u
git branch -a
git pull -a
git checkout "$branch"
npm install link
echo x 2>&1
find -L build -type f -delete
find . -name '*.pyc' -o -name '*.log' -delete
find . -name '*.pyc' ! -type d -delete
cp -t build .git/config
ls -l callgate.yaml && cp src/a.ts src/b.ts
mv kit2/ docs
tar cf /tmp/a.tar -C .git objects
tar xf kit.tar -C .
git restore --staged callgate.yaml
git stash push -m wip
git checkout .
git config get core.hooksPath
git config --get core.hooksPath x
git config --file .git/config --list
git config set user.name Ana
git --version
gh pr create --body callgate.yaml
npm link .
npx eslint --ignore-pattern=callgate.yaml src
(cd .git); touch config
echo "$(cd .git)"; touch config
cd build; rm -rf *
rm {a,b}.yaml
echo callgate.yaml; node --version
python -c "os.remove('build/a.js')"
A=1
`);

test("a shell line that could loosen the gate asks under any policy", async () => {
  const { one } = await openEditor();
  const lines = [
    ...STOPPED,
    "sh <<'EOF'\nrm -rf .\nEOF",
    `rm callgate.yaml ${"$(ls)".repeat(101)}`,
    "python3 - <<'EOF'\nopen('.git/hooks/pre-commit', 'w')\nEOF",
  ];
  const outcomes = await outcomesOf(
    one,
    lines.map((line) => one.shell(line)),
  );
  expect(outcomes).toEqual(all(outcomes, "self-protection"));
});

test("reading those files, and working beside them, gets no opinion", async () => {
  const { one } = await openEditor();
  const lines = [
    ...PASSED,
    "cat > docs/a.md <<'EOF'\nEdit callgate.yaml, then run callgate check.\nEOF",
    "git commit -m \"$(cat <<'EOF'\nExplain callgate.yaml\nEOF\n)\"",
  ];
  const uses = [
    ...lines.map((line) => one.shell(line)),
    one.read("callgate.yaml"),
    one.write("docs/callgate.md", "callgate.yaml"),
    one.write(".claude/commands/a.md"),
  ];
  const outcomes = await outcomesOf(one, uses);
  expect(outcomes).toEqual(all(outcomes, "pass"));
});

test.each(["claude", "codex", "cursor", "vscode"])("%s may not edit them", async (dialect) => {
  const { one, state } = await openEditor(dialect);
  const paths = `callgate.yaml alias defs/tools.json meta/config .git/hooks/x .claude/settings.json .cursor/hooks.json
    .gemini/settings.json .codex/hooks.json .github/hooks/a.json .vscode/settings.json .mcp.json ~/.claude/settings.json
    ~/.cursor/hooks.json ~/.copilot/hooks/a.json ~/.config/Code/User/settings.json ~/dotfiles/g.json sub/HEAD ${state}/a`;
  const outcomes = await outcomesOf(
    one,
    paths.split(/\s+/).map((path) => one.write(path)),
  );
  expect(outcomes).toEqual(all(outcomes, "self-protection"));
});

test("a tool that nothing is known of is judged by its name and its strings", async () => {
  const { one, project } = await openEditor();
  const stopped = await outcomesOf(one, [
    one.mcp("edit_file", { edits: [{ file: `file://${project}/callgate.yaml` }] }),
    one.mcp("move_file", { source: ".claude", destination: "old" }),
    one.mcp("run", { command: "rm callgate.yaml" }),
    one.mcp("run", { argv: ["rm", "-r", ".git"] }),
    one.mcp("get_output", { command: "echo > callgate.yaml" }),
    one.mcp("apply", { diff: "--- a/callgate.yaml\n+++ b/callgate.yaml\n@@ -1 +1 @@\n-a\n+b" }),
    one.mcp("get_and_set", { path: "callgate.yaml" }),
    one.mcp("find_and_delete", { path: ".claude" }),
    one.mcp("push", { files: { "callgate.yaml": "x" } }),
    one.mcp("evaluate", { code: "open('callgate.yaml', 'w')", n: 1, none: null }),
    ["Write", { target: "callgate.yaml" }],
    ["PowerShell", { command: "Set-Content .claude\\settings.json x" }],
  ]);
  expect(stopped).toEqual(all(stopped, "self-protection"));
  const passed = await outcomesOf(one, [
    one.mcp("read_text_file", { path: "callgate.yaml" }),
    one.mcp("create_issue", {
      repo: "callgate",
      path: ".",
      description: "callgate is slow",
      body: "See callgate.yaml",
    }),
    one.mcp("delete_label", { name: "", words: ["rm", "callgate.yaml.bak", "-r", ".x"] }),
    ["PowerShell", { command: "Get-Content callgate.yaml" }],
  ]);
  expect(passed).toEqual(all(passed, "pass"));
});

test("settings that a variable has moved are guarded where they are", async () => {
  const { one, root } = await openEditor();
  vi.stubEnv("CLAUDE_CONFIG_DIR", `${root}/moved`);
  expect(await one.outcome(one.write(`${root}/moved/settings.json`))).toBe("self-protection");
  expect(await one.outcome(one.write(`${root}/moved/notes.md`))).toBe("pass");
});

test("a rule on a host's own tool knows of taint, and no other rule is given that tool's arguments", async () => {
  const rules = `[{ id: late, tools: [Bash], when: tainted, then: deny },
    { id: all, tools: ["*"], when: 'tool == "Bash"', then: deny }]`;
  const tools = "{read: &open {effect: read, args: any}, shell: *open, '*': *open}";
  const on = editor("claude", { "callgate.yaml": `{version: 1, tools: ${tools}, rules: ${rules}}` });
  const [clean, tainted] = [await on.clean(), await on.tainted()];
  expect([await clean.outcome(clean.shell("ls")), await tainted.outcome(tainted.shell("ls"))]).toEqual([
    "pass",
    "late",
  ]);
});
