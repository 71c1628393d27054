import { HIDDEN_OPTION, riskyOption } from "./options.ts";
import { mayHideOption, type ShellWord } from "./word.ts";

// sed and awk take a program as an argument. Only the options and statements named here pass.

const SED_FLAG = /^(?:-[nErsuz]+|--(?:quiet|silent|regexp-extended|null-data|separate|sandbox|posix))$/;
const AWK_VALUE = /^(?:-F.+|-v[a-z]\w*=.*)$/s;

/** A regex up to its delimiter. Versions of sed differ on a delimiter inside brackets, so none may stand there. */
function sedRegex(delimiter: string): string {
  const bracket = String.raw`\[\^?(?:\[:[a-z]+:\]|\\[a-zA-Z.]|[^[\]\\\n${delimiter}])+\]`;
  return String.raw`(?:\\.|${bracket}|[^[\\\n${delimiter}])*[${delimiter}]`;
}

function sedStatement(): RegExp {
  const address = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/${sedRegex("/")}I?)`;
  const substitutions = [..."/|#,@"].map(
    (delimiter) => String.raw`s[${delimiter}]${sedRegex(delimiter)}(?:\\.|[^\\\n${delimiter}])*[${delimiter}][gpiI\d]*`,
  );
  const command = String.raw`(?:[pPdDnNgGhHxlq=}]|${substitutions.join("|")})[ \t]*(?=[;}\n]|$)`;
  return new RegExp(String.raw`(?:${address}(?:,${address})? *)?(?:! *)?(?:\{|${command})|[\s;]+`, "y");
}
let statement: RegExp | undefined;

function isPlainSed(script: string): boolean {
  statement ??= sedStatement();
  statement.lastIndex = 0;
  while (statement.lastIndex < script.length) if (!statement.test(script)) return false;
  return true;
}

export function sedProblem(args: readonly ShellWord[]): string | undefined {
  const scripts: ShellWord[] = [];
  const operands: ShellWord[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as ShellWord;
    if (mayHideOption(word)) return HIDDEN_OPTION;
    if (/^(?:-[nEr]*e|--expression)$/.test(word.text)) {
      // BSD sed has by now taken the first operand for its script.
      scripts.push(...operands.slice(0, 1), ...args.slice(++at, at + 1));
    } else if (!word.text.startsWith("-")) operands.push(word);
    else if (!SED_FLAG.test(word.text)) return riskyOption("an option of sed such as `-i` or `-f`");
  }
  const isPlain = [...new Set(scripts.length > 0 ? scripts : operands.slice(0, 1))].every(
    (script) => script.literal && isPlainSed(script.text),
  );
  return isPlain ? undefined : "has a sed script that may do more than print, delete and substitute; simplify it";
}

export function awkProblem(args: readonly ShellWord[]): string | undefined {
  let at = 0;
  for (let word = args[0]; word?.text.startsWith("-"); word = args[at]) {
    const value = word.text.length === 2 ? args[++at] : undefined;
    if (!word.literal || value?.many || !AWK_VALUE.test(word.text + (value?.text ?? ""))) {
      return riskyOption("an option of awk other than `-F` and `-v`");
    }
    at++;
  }
  const [script, ...files] = args.slice(at);
  // gawk opens a connection for a file named /inet/….
  if (files.some((file) => mayHideOption(file) || "/inet".startsWith(file.text.slice(0, 5)))) return HIDDEN_OPTION;
  if (!script || (script.literal && isPlainAwk(script.text))) return undefined;
  return "has an awk program that may write a file or run a command; leave out `system`, `getline`, and `>` or `|` after `print`";
}

/** Only `print` and `printf` redirect, so before the first of them `>` compares and `|` belongs to a regex. */
function isPlainAwk(program: string): boolean {
  if (/system|getline|extension|ARGV|SYMTAB|@|\\\n/.test(program)) return false;
  const print = program.indexOf("print");
  return print < 0 || !/[>|]/.test(program.slice(print));
}
