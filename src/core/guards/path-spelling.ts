import { posix } from "node:path";

const PATH_CHARACTERS = 4096;
const NAME_CHARACTERS = 255;

/** `~`, `$HOME/`, `${HOME}` or `%APPDATA%`, but not a route file such as `$id.tsx`. */
const EXPANDED_START = /^(?:~|\$\w+(?:[\\/]|$)|\$[{(]|%[a-z_]\w*%)/i;
const URL_START = /^(?:file:|[a-z][a-z\d+.-]+:\/\/)/i;
const DRIVE_START = /^[a-z]:[\\/]/i;
/** Windows drops a last dot or blank, reads `:` as a stream, and has devices in every folder. */
const ODD_WINDOWS_NAME = /[. ]$|[:<>"|?*]|^(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;

/** Why tools would not agree on which file a path names, before any look at the disk. */
export function spellingProblem(value: string, isWindows: boolean): string | undefined {
  if (value === "") return "is empty; write `.` for the working folder";
  if (value.length > PATH_CHARACTERS) return `is longer than the ${PATH_CHARACTERS} characters that a path may have`;
  if (/[^ -~]/.test(value) && /[\p{Cc}\p{Cs}]/u.test(value))
    return "has a control character or broken Unicode, which a path may not";
  if (value !== value.trim() || /^["']/.test(value)) return "has quotes or blanks around it, which some tools strip";
  if (URL_START.test(value)) return "is a URL; write a plain path";
  // Python's pathlib drops a leading `./` before it expands `~`.
  if (EXPANDED_START.test(value) || (value.includes("~") && posix.normalize(value).startsWith("~"))) {
    return "starts with `~` or a variable, which some tools expand; write the full path";
  }
  const names = value.replace(DRIVE_START, "").split(isWindows ? /[\\/]/ : "/");
  if (names.some((name) => name.length > NAME_CHARACTERS)) return `has a name of over ${NAME_CHARACTERS} characters`;
  if (!isWindows)
    return DRIVE_START.test(value) ? "starts with a Windows drive; write a path of this system" : undefined;
  if (/^[\\/]{2}\.[\\/]/.test(value) || names.some((name) => !/^\.\.?$/.test(name) && ODD_WINDOWS_NAME.test(name))) {
    return "has a name that Windows reads as a device, a stream or another name; write a plain file name";
  }
  return undefined;
}

/** The path as written, and as read by a tool that takes `\` for `/` or decodes `%2e`. Nearly always there is one. */
export function readingsOf(value: string): string[] {
  if (!/[%\\]/.test(value)) return [value];
  const decoded = value.replace(/%[2-7][\da-f]/gi, decodeURIComponent);
  return [...new Set([value, decoded].flatMap((reading) => [reading, reading.replaceAll("\\", "/")]))];
}
