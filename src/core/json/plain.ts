/**
 * Of four bytes, read as a little-endian word, how many at the start stand for themselves in a JSON string: ASCII other
 * than controls, quote and backslash. The subtractions first borrow into the top bit of the first byte that does not.
 */
export function plainBytesIn(word: number): number {
  const control = word - 0x20202020;
  const quote = (word ^ 0x22222222) - 0x01010101;
  const backslash = (word ^ 0x5c5c5c5c) - 0x01010101;
  const others = (word | control | quote | backslash) & 0x80808080;
  return others === 0 ? 4 : (31 - Math.clz32(others & -others)) >> 3;
}
