import { re2 } from "../libraries.ts";

/** A test that takes time linear in the text. Throws for a pattern that cannot be matched that way. */
export function compilePattern(source: string, whole: boolean): (text: string) => boolean {
  const { RE2JS } = re2();
  const compiled = RE2JS.compile(RE2JS.translateRegExp(source));
  return whole ? (text) => compiled.testExact(text) : (text) => compiled.test(text);
}
