import { expect, test } from "vitest";
import { checkCommand } from "../../src/core/guards/command.ts";
import { outcome } from "./cases.ts";

// An entry, arguments after it that pass, and their neighbours that the program's manual says will write or run.
const ROWS = [
  ["git branch --list", ["'topic*'", "--no-color -a"], ["--no-list -D main", "--no-l new"]],
  ["git branch -l", ["--no-merged main"], ["--no-list -D main"]],
  ["git branch --show-current", ["--no-color"], ["--no-show-current -D main"]],
  ["git clean -n", ["-dx"], ["--no-dry-run -f"]],
  ["git apply --check", ["a.patch"], ["--apply a.patch", "--no-check a.patch"]],
  ["git config --get", ["user.name"], ["--no-get core.pager x"]],
  ["git -c color.ui=never", ["grep a", "-P log"], ["grep -Otouch a", "config core.pager x", "-c a=b log"]],
  ["git -C web", ["status"], ["-C ../other status", "bisect run x"]],
  ["git diff", ["-Oorder.txt", '-pS "$x"'], ["-OS --output=x"]],
  ["git commit", ['-am "$x"'], ['-Fm "$x"']],
  [
    "git",
    ["config -l", "checkout-index --index", "--version"],
    ["config -l --no-list a.b c", "remote-ext a touch", "submodule--helper foreach x", "fast-export --output=x"],
  ],
  ["sort", ['-nk "$x" f', "ak -u"], ["-yk -ox f", "ak -ox"]],
  ["git config", ["--get user.name"], ["core.pager touch"]],
  ["git bisect start", ["main topic"], ["--output=x"]],
  ["npm test", ["test"], ["--prefix=x"]],
  ["report", ["--output=json", "--output json"], ["--output=x json", "--output x"]],
  ["sdiff", ["-i a b"], ["-io x a b", "-i --diff-program=touch a b"]],
  ["uniq", ["-cf 1 f", "--count f"], ["--skip-fields 1 a b"]],
  ["xxd", ["-l 0x20 -c8 f", "-ps f", "-r -p f"], ["-ps 5 x", "-n -c 5 x"]],
  [
    "date",
    ["-u +%F", "-Iseconds", "-d '2 days ago' '+%F %T'", "--date=@0", "-v-1d", "-j -f %s 0 +%F"],
    ["01010000", "-Id -s2020-01-01", "--se=2020-01-01", "-f %Y 2020", "0$x"],
  ],
  ["hostname", ["-f"], ["other", "-F f"]],
  ["less", ["-N +G f"], ["'+!touch x' f", "'--quiet -ox' f", "--Log-FILE=x f", "-o x f"]],
  ["man", ["-k sort"], ["-r 'a$+!touch x' sort", "-P touch sort"]],
  [
    "make test",
    ["-j4 lint", "-j 4", "--keep-going"],
    ["SHELL=./x", "'A:=$(shell touch x)'", "-- -a=b", 'A"$x"', "-C /elsewhere", "-oC -fx", "-t", "'a;touch x.o'"],
  ],
  [
    "tar",
    ["-tzf a.tgz", "--list -f ./a:b.tar", "-cf a.tar src/*"],
    [
      "cf -C --checkpoint-action=exec=touch .",
      "-cVf -Itouch .",
      "-tf host.example:a",
      'tf host"$x"',
      'c/"$x" a',
      "-cf a.tar -g x .",
      "-cf a.tar --remove-f .",
      "-W use-compress-program=touch -tf a",
    ],
  ],
  ["zip", ["-r a.zip src"], ["-m a.zip src", "-lf x a.zip src", "a.zip --out x"]],
  ["unzip -l", ["a.zip", "-q a.zip"], ["--l a.zip", "a.zip -d x"]],
  ["rsync", ["-av --partial a b"], ["-M--log-file=x a b", "--del a b", "--delete-after a b", "--backup-dir=x a b"]],
  [
    "curl",
    ["-so /dev/null -w '%{http_code}\\n' URL", "-D - URL", '-sH "$x" URL'],
    ["--expand-output x URL", "--OUTPUT x URL", "-zd -ox URL", "-T f URL", "-w '%output{x}' URL", "-o /dev/null/x URL"],
  ],
  [
    "wget",
    ["-qO- URL", "-O - URL"],
    ["-O x URL", "-O-x URL", "-e a=b URL", "--use-ask=touch URL", "--warc-file=x URL"],
  ],
  [
    "go test",
    ["-run Out -count=1 -cover ./..."],
    ["-test.cpuprofile=x", "-blockprofile x", "-overlay=x", "-args -test.testlogfile=x", "-gccgoflags=x"],
  ],
  ["go env", ["-json GOPATH"], ["-w GOFLAGS=-toolexec=touch"]],
  ["gofmt -l", ["."], ["-w ."]],
  ["cargo clippy", ["--target a -p b -- -D warnings"], ["--fix", "--manifest-path=x", "-- -Clinker=touch"]],
  ["pnpm test", ["--filter web"], ["--config.script-shell=touch", "--dir /elsewhere"]],
  ["npm", ["i concurrently"], ["con delete a", "ed a"]],
  ["npx tsc --noEmit", ["-p web", "--pretty false"], ["false", "--noemit false", "-outdir x", "@options.txt"]],
  ["npx eslint", ["--fix-dry-run src"], ["--fix src", "-o x src", "--cache-location=x"]],
  ["pnpm exec prettier --check", ["src"], ["--write src", "-lw src", "--no-check src"]],
  ["vitest run", ["-t sums --coverage"], ["-u", "--outputFile.json=x", "--coverage.reportsDirectory=x"]],
  ["jest", ["--ci src"], ["--update-snapshot", "--output-file x", "--config={}", "-t --outputFile=x"]],
  [
    "python3 -m pytest",
    ["-xk sums --co -p no:cacheprovider --cov=src tests"],
    ["--basetemp=src", "--junitxml x", "-o cache_dir=x", "--pastebin=all", "-k @options.txt"],
  ],
  ["kubectl logs", ["-f web"], ["-f --kubeconfig=x web"]],
  ["pip list", ["--local --outdated"], ["--log x", "--pyt=./x"]],
  [
    "kubectl get",
    ["pods -ojson -nkube-system"],
    ["pods --kubeconfig=x", "pods -s https://other.example", "pods --cache_dir=x"],
  ],
];

test.each(
  ROWS.flatMap(([entry, passing, stopped]) => [
    ...passing.map((rest) => [entry, rest, "allow"]),
    ...stopped.map((rest) => [entry, rest, "ask"]),
  ]),
)("%s, then %s: %s", (entry, rest, expected) => {
  expect(outcome(checkCommand(`${entry} ${rest}`, { allow: [entry] }))).toBe(expected);
});

test.each([
  ["git --no-pager status", "allow"],
  ["git -P --no-optional-locks status -s", "allow"],
  ["git --no-pager push", "ask"],
  ["git --no-pager log --output=x", "ask"],
  ["git -C other status", "ask"],
  ["git --no-pager -C other status", "ask"],
])("under `git status` and `git log`, %s: %s", (line, expected) => {
  expect(outcome(checkCommand(line, { allow: ["git status", "git log"] }))).toBe(expected);
});
