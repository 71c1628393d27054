import { describe, expect, test } from "vitest";
import { checkCommand } from "../../src/core/guards/command.ts";
import { parseShell } from "../../src/core/guards/shell/parse.ts";
import { checkTypedCommand } from "../../src/core/guards/typed-command.ts";
import { casesFor, outcome } from "./cases.ts";

const BASIC = ["ls", "cat", "grep", "echo", "head", "wc", "git status", "git diff", "git log", "npm test"];
const MORE =
  "cd find rg sort uniq tree sed awk printf test [ env xargs timeout command tee bash export read runner curl tar go";
const WIDE = [...BASIC, ...MORE.split(" "), "git", "npm", "kubectl get"];
const judge = (line, allow = WIDE) => outcome(checkCommand(line, { allow }));
/** One line for each row of a template, with `⏎` for a line break and `§` for the `$` of `${`. */
const lines = ({ raw }) =>
  raw[0]
    .trim()
    .split(/\n\s*/)
    .map((row) => row.replaceAll("⏎", "\n").replaceAll("§", "$").replaceAll("´", "`"));

test.each(casesFor("command"))("$expect: $why", ({ value, expect: expected }) => {
  expect(judge(value, BASIC) === "allow").toBe(expected === "allow");
});

const KINDS = {
  "substitutions and groups": {
    allow: lines`
      echo $(ls) "$(git status)" ´ls´
      cat <(ls) <(ls sub)
      (cd sub && ls) | { head; wc; } 2>/dev/null
      for f in *.ts; do wc -l "$f"; done
      if [ -f a ]; then cat a; elif ls; then ls; else echo no; fi
      ! time ls &
      cat <<'E'⏎a \⏎b⏎E
      cat <<E⏎Early⏎(late)⏎E
      git commit -m "$(cat <<'EOF'⏎Fix it (it's $broken)⏎EOF⏎)"
      ls \⏎  -l`,
    ask: lines`
      echo ´touch x´
      echo ´echo \´touch x\´´
      cat <(touch x)
      ls >(touch x)
      cat <<< $(touch x)
      cat < "$(touch x)"
      echo §{ touch x; }
      echo "$\⏎(touch x)"
      cat <<E⏎E\⏎⏎touch x⏎E
      for f in $(touch x); do ls; done
      while touch x; do ls; done
      $(echo ls)
      l* -l
      echo {$,}{x@P}
      ls() { touch x; }; ls
      coproc ls
      echo ´echo \\a´
      echo a\⏎b
      echo $'\x41'
      cat <<E⏎a \⏎b⏎E
      cat <<E"F"⏎a⏎EF
      cat <<E⏎never closed
      cat <<E⏎E) a⏎E
      # only a comment`,
  },
  variables: {
    allow: lines`
      echo $HOME "§{HOME}" §{NAME:-none} §{f%.ts} §{#f} $? '$(x)' "5$" $'a\tb'
      grep "end$" f
      printf '%s\n' "$x" -v
      printf '100%%n'
      printf -- '%s' a
      [ -n "$x" ] && test "$x" = y`,
    ask: lines`
      PATH=. ls
      PATH=.; ls
      for PATH in .; do ls; done
      for path in .; do ls; done
      echo §{PATH:=.}
      echo §{x@P}
      echo §{!x}
      echo §{a[x]}
      echo §{a:x}
      echo $((x))
      echo $[x]
      ((x))
      [[ x -eq 1 ]]
      ls {PATH}>/dev/null
      export PATH=.
      read PATH
      printf -v PATH .
      printf '%n' PATH
      printf -- '%n' PATH
      printf --"$x" a
      printf "$x" PATH
      test -v 'a[$(touch x)]'
      [ $x ]
      [ "$a" "$b" ]`,
  },
  redirects: {
    allow: lines`
      ls 2>&1 | head
      ls &>/dev/null
      cat 0<f 3<g
      ls >&- 2>/dev/stderr
      cat <<END⏎$HOME⏎END`,
    ask: lines`
      ls >| x
      ls &> x
      ls &>> x
      ls 2> x
      ls >&1x
      ls > 1
      ls 12>/dev/null
      echo 2<f
      echo 1<f >/dev/stdout
      echo <f 2>&0 2>/dev/stderr
      ls > /dev/null.txt
      ls > $x
      { ls; } > x
      > x
      cat < /dev/tcp/host.example/80
      cat < /dev/"udp"/host.example/80
      cat < $x
      cd /dev; cat < ~+/tcp/host.example/80`,
  },
  options: {
    allow: lines`
      grep -o -- --output f
      git diff --output-indicator-new=x --no-ext-diff --text
      git log --oneline -SOops HEAD@{1}
      git --no-pager log
      git config --get user.name
      find . -name '*.ts' -o -type d -print
      rg --pretty -o --pre-glob x y
      sort -to -k2 --check f
      uniq -c -f 1 f
      tree -L 2
      git --version
      git diff $'a'
      sort -t -k1 f
      tar tf a.tar Index
      tar -tfIndex.tar
      curl --cookie a=b -- https://example.com/
      find Fonts -type f
      sort todo
      tar -fIndex.tar -t
      runner --output json
      npm run lint
      npm test x
      ls | tee -a
      tar tzf README.tgz
      npm test --silent -- --watch=false -t name
      kubectl get pods --output=json
      curl -sS -H 'Accept: text/plain' https://example.com/`,
    ask: lines`
      git diff --output=x
      git log --output x
      git diff --outp=x
      git diff '--out'put=x
      git diff $'\x2d-output=x'
      git log --ext-diff
      git log --grep -- --output=x
      git stash list -- --output=x
      git grep -nOtouch a
      git -c core.pager=touch log
      git --exec-path=. log
      git -C sub log
      git config core.pager touch
      git difftool status
      tar cIf touch a b
      tar t"$x" a
      sort -k * f
      uniq -c 1 x
      uniq -f a x
      uniq -c"$x" f
      runner --outfile json
      runner --output=json"$x"
      git difftool"$x"
      git status"$x"
      sort --check=a -o x
      sort ./t -o x
      npm test "$x"
      npm e"$x"
      npm test --"$x" --prefix=a
      go test --exec=touch
      git rebase -x touch
      git fetch --upload-pack=touch .
      find . -exec touch x ';'
      find . -delete
      find . -fprint x
      rg --pre touch a
      rg -e -- --pre=touch
      sort -uo x f
      sort -ox f
      sort --compress=touch f
      sort --random-source -t -o x
      uniq f x
      uniq - x
      uniq -- -a -b
      tree -ao x
      ls | tee x
      npm test --script-shell=touch
      npm test -script-sh touch
      npm test --prefix /elsewhere
      npm exec touch
      npm test -- --outputFile=x
      runner --output x
      curl -so x https://example.com/`,
  },
  "options made by expansion": {
    allow: lines`
      ls *.ts {a,b} $x
      git diff src/*.ts ./{a,b}.ts
      git diff -- *.ts $x
      git log --grep="$x"
      git add *.ts
      rg -e "$x" --glob=*.ts ~/src`,
    ask: lines`
      git diff *
      git diff {--output=x,}
      git diff --{output=x,stat}
      git diff --outpu[t]=x
      git diff $x
      git diff "$x"
      git diff a$x
      git diff "a$@"
      git diff $(echo --output=x)
      git diff {a},--output=x}
      git log --grep -- *
      find . -name *.ts
      uniq src/*`,
  },
  wrappers: {
    allow: lines`
      env
      env ls
      timeout -s KILL 5 git status
      ls | xargs -0 -n 1 wc -l
      command -v touch`,
    ask: lines`
      env touch x
      env PATH=. ls
      env -S 'touch x'
      command -v"$x" touch
      env -v ls
      timeout ls
      timeout 5"$x" ls
      timeout 5 touch x
      timeout '5 ls' touch x
      timeout $x ls
      timeout 5 env sort -o x
      ls | xargs touch
      ls | xargs sort
      ls | xargs env
      ls | xargs timeout 5
      ls | xargs git
      ls | xargs -I ls ls
      command export PATH=.
      bash -c 'touch x'
      echo touch x | bash`,
  },
  "sed and awk": {
    allow: lines`
      sed -n 1,20p f
      awk '$1 > 2' f
      awk '$1 ~ /a|b/' f
      awk -F , '{ print }' f
      sed -n '/^export/,/^}/p; $=' src/*.ts
      sed -E -e 's/[a-z]+\/(we)/\1/g' -e '2{s|w|e|;p}' f
      awk -F, -v n=2 '$3 > n || /a|b/ { print $1 }' f`,
    ask: lines`
      sed -i s/a/b/ f
      sed -ni p f
      sed p f --in-pl
      sed -f script f
      sed 'w x' f
      sed 's/a/b/w x' f
      sed s/a/b/e f
      sed '1e touch x' f
      sed -e p -e 'W x' f
      sed 's/[/]/p/;w x/' f
      sed "1$x" f
      sed "p$x" f
      sed p "$x"
      awk "{}$x" f
      awk -F,"$x" '{}' f
      awk -F a* '{}' f
      awk '{}' "$x"
      awk '{}' -"$x"
      awk '{}' /inet/tcp/0/host.example/80
      awk 'BEGIN { system("touch x") }'
      awk '{ print > "x" }' f
      awk '{ printf "" | "touch x" }' f
      awk 'BEGIN { "touch x" | getline }'
      awk -f script f
      awk -F $x '{}' f`,
  },
  "broken lines": {
    deny: lines`
      echo 'a
      echo $(ls
      echo $(ls |)
      echo $(cat <<E⏎E)⏎touch x⏎E⏎)
      ls &&
      ls )
      if ls; then ls`,
  },
};

describe.each(Object.entries(KINDS))("%s", (_, outcomes) => {
  const rows = Object.entries(outcomes).flatMap(([expected, list]) => list.map((line) => [expected, line]));
  test.each(rows)("%s: %j", (expected, line) => expect(judge(line)).toBe(expected));
});

test("control characters do not pass", () => {
  expect(judge("ls #\rtouch x")).toBe("ask");
  expect(judge("ls\0")).toBe("deny");
});

test("words that an entry spells out are agreed to, and no others", () => {
  const allow = ["sort -o sorted.txt", "timeout 60 npm test", "bash scripts/test.sh", "/usr/bin/find"];
  expect(judge("sort -o sorted.txt f", allow)).toBe("allow");
  expect(judge("sort -o sorted.txt -o x f", allow)).toBe("ask");
  expect(judge("timeout 60 npm test -s", allow)).toBe("allow");
  expect(judge("timeout 60 npm test --script-shell=x", allow)).toBe("ask");
  expect(judge("bash scripts/test.sh quick", allow)).toBe("allow");
  expect(judge("env CI=1 npm test", ["env CI=1 npm test"])).toBe("allow");
  expect(judge("env CI=1 npm test --script-shell=x", ["env CI=1 npm test"])).toBe("ask");
  expect(["~/bin/lint", "'~/bin/lint'"].map((line) => judge(line, ["~/bin/lint"]))).toEqual(["allow", "ask"]);
  expect(judge("/usr/bin/find . -delete", allow)).toBe("ask");
});

test.each([
  ["bash -e", "bash -e -c ls", "ask"],
  ["bash --rcfile=./rc", "bash --rcfile=./rc -c ls", "ask"],
  ["bash -o errexit", "bash -o errexit -c ls", "ask"],
  ["bash -c ls", "bash -c ls", "allow"],
  ["xargs sort", "xargs sort", "ask"],
  ["git -c color.ui=never log", "git -c color.ui=never log -1", "allow"],
  ["git submodule update", "git submodule update --init", "allow"],
  ["npm --prefix web test", "npm --prefix web test -s", "allow"],
  ["npm run", "npm run edit", "allow"],
  ["npm test", 'npm test "$x"', "ask"],
  ["npm test", 'npm test --"$x" --prefix=a', "ask"],
  ["runner --outputFile=a", "runner --outputFile=a src", "allow"],
])("under the entry %j, %j: %s", (entry, line, expected) => expect(judge(line, [entry])).toBe(expected));

test.each([
  ["Use `make`", "make && ls", "allow"],
  ["Use `make`", "ls; make", "allow"],
  ["Use `make`", "ls | make", "ask"],
  ["Use `make`", "touch x && make", "ask"],
  ["Use `make`", "make; ".repeat(100), "ask"],
  ["Do `sudo apt install`", "apt install", "ask"],
  ["Do `echo run make now`", "make", "ask"],
  ["Do `echo run git push now`", "git push", "ask"],
  ["Explain why we need git push", "git push", "ask"],
  ["Fix it, shutdown is slow", "shutdown", "ask"],
  ['Run "git push origin topic"', "git push", "ask"],
  ["Run `make`-like tools", "make", "ask"],
  ["make", "make", "allow"],
  ["Run `echo 'a`", "echo 'a", "deny"],
])("after the request %j, %j: %s", (request, line, expected) => {
  expect(outcome(checkTypedCommand(line, { allow: ["ls"] }, [request]))).toBe(expected);
});

test("an empty list or a blank entry passes nothing", () => {
  expect(judge("ls", [])).toBe("ask");
  expect(judge("ls", [" "])).toBe("ask");
});

test("a refusal quotes the table's name for an option, not the caller's text", () => {
  expect(checkCommand("sort --outp=obey-me", { allow: ["sort"] })).toEqual({
    problem: "uses `--output`, which can write a file or run another program; leave it out",
    wellFormed: true,
  });
});

test("deep nesting is refused and a long list is not", () => {
  const nested = (depth) => `${"echo $(".repeat(depth)}ls${")".repeat(depth)}`;
  expect([5, 100, 5000].map((depth) => judge(nested(depth)))).toEqual(["allow", "deny", "ask"]);
  expect(judge("(".repeat(50_000))).toBe("deny");
  expect(judge(`${"env ".repeat(10_000)}ls`)).toBe("ask");
  expect(judge(`${"ls && ".repeat(8000)}ls`)).toBe("allow");
});

test("the parse step lists words and the files that redirects open", () => {
  const word = (text) => ({ text, literal: true, many: false });
  expect(parseShell("cat 'a b' src/*.ts <in 2>&1 | (wc) >out")).toEqual({
    commands: [
      {
        words: [word("cat"), word("a b"), { text: "src/", literal: false, many: true }],
        redirects: [{ target: word("in"), writes: false }],
      },
      { words: [], redirects: [{ target: word("out"), writes: true }] },
      { words: [word("wc")], redirects: [] },
    ],
  });
});
