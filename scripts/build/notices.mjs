import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|thirdpartynotices)/i;

/** The licence notices of the packages that these bundled files belong to. */
export function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []));
  const notices = [...folders].map(noticeOf).sort();
  return ["callgate's bundles include code from these packages.\n", ...notices].join(`\n${"=".repeat(80)}\n`);
}

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, repository } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map(read);
  const elsewhere = `The package has no licence file. Its authors' notice is at ${repository?.url ?? repository}`;
  return `${name} ${version} (${license})\n\n${texts.join("\n\n") || elsewhere}\n`;
}
