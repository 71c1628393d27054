/** The arguments of one command, as the shell may expand them. */
export class Words {
  constructor(readonly all: readonly string[]) {}

  get operands(): string[] {
    return this.all.filter((word) => !word.startsWith("-"));
  }

  /** The words, less the values of an option. */
  without(option: RegExp): Words {
    return new Words(this.all.filter((_, at) => !option.test(this.all[at - 1] ?? "")));
  }

  has(pattern: RegExp): boolean {
    return this.all.some((word) => pattern.test(word));
  }

  /** The words that follow an option. */
  after(option: RegExp): string[] {
    return this.all.filter((_, at) => option.test(this.all[at - 1] ?? ""));
  }

  /** Each word, and the path that may follow its option: `--out=x`, `of=x`, `-ox`. */
  get paths(): string[] {
    return this.all
      .filter((word) => !/^--(?:exclude|ignore)/.test(word))
      .flatMap((word) => [word, word.slice(word.indexOf("=") + 1), /^-\w./.test(word) ? word.slice(2) : word]);
  }
}
