/** Codex trims each line before it looks for a header. */
const ENVELOPE_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/s;
const DIFF_HEADER = /^(?:(?:---|\+\+\+) (?:[ab]\/)?|rename (?:from|to) |copy to )([^\t]*)/;

/** Every file that a patch adds, changes, deletes or moves to: an `apply_patch` envelope, or a unified diff. */
export function pathsInPatch(patch: string): string[] {
  const rows = patch.split("\n");
  const named = (header: RegExp): string[] => rows.flatMap((row) => header.exec(row.trim())?.[1]?.trim() ?? []);
  const isDiff = /^(?:@@ -|diff --git )/m.test(patch) && !patch.trimStart().startsWith("*** Begin Patch");
  return [...named(ENVELOPE_HEADER), ...(isDiff ? named(DIFF_HEADER) : [])].filter((path) => path !== "/dev/null");
}
