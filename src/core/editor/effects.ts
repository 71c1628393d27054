import { absolute, expandGlob, type Place } from "./place.ts";
import type { GitView } from "./revisions.ts";
import { UNKNOWN } from "./steps.ts";
import type { Reach, Search } from "./walk.ts";

/** What a call may do, as far as its text shows. Paths are absolute, with their links not yet followed. */
export class Effects {
  readonly reads = new Set<string>();
  /** Folders that it reads through. They are among the `reads` too. */
  readonly searches: Search[] = [];
  /** What git may print out of a repository. */
  readonly gitViews: GitView[] = [];
  /** Given to a tool that edits or deletes them. */
  readonly edits = new Set<string>();
  /** Given to a program that may write them. */
  readonly writes = new Set<string>();
  /** Changed with all that is beneath them. With `names`, only the files there whose names match one. */
  readonly trees: { path: string; names?: readonly string[] }[] = [];
  /** Text that could not be followed, and may change whatever it names. If it `runs`, it may start programs too. */
  readonly code: { text: string; folders: readonly string[]; runs: boolean }[] = [];
  /** Programs that are started, by name or by path. */
  readonly started = new Set<string>();
}

/** Records the effects of one command of a shell line, which may run in any of some folders. */
export class Recorder {
  constructor(
    readonly effects: Effects,
    readonly place: Place,
    readonly line: string,
    readonly folders: readonly string[],
  ) {}

  paths(words: readonly string[]): string[] {
    const { home, disk } = this.place;
    return words.flatMap((word) => this.folders.flatMap((folder) => expandGlob(absolute(word, folder, home), disk)));
  }

  /** For a command that changes to each of these folders in turn before it starts. */
  movedTo(moves: readonly string[]): Recorder {
    const move = (from: Recorder, to: string): Recorder =>
      new Recorder(this.effects, this.place, this.line, from.paths([to]));
    return moves.reduce(move, this);
  }

  read(words: readonly string[]): void {
    for (const path of this.paths(words)) this.effects.reads.add(path);
  }

  search(roots: readonly string[], reach: Reach): void {
    this.read(roots);
    for (const root of this.paths(roots)) this.effects.searches.push({ root, ...reach });
  }

  write(words: readonly string[]): void {
    if (words.some((word) => word.includes(UNKNOWN))) this.suspectLine(false);
    for (const path of this.paths(words)) this.effects.writes.add(path);
  }

  changeTrees(words: readonly string[], names?: readonly string[]): void {
    for (const path of this.paths(words)) this.effects.trees.push({ path, names });
  }

  /** A name or a script that arrives by a pipe or a substitution was most likely written somewhere in the line. */
  suspectLine(runs: boolean): void {
    const { line: text, folders } = this;
    const { code } = this.effects;
    const isKnown = code.some((one) => one.text === text && one.folders === folders && one.runs === runs);
    if (!isKnown) code.push({ text, folders, runs });
  }
}
