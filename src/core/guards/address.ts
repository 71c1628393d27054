import { ipaddr } from "../libraries.ts";

/** Whether an IP address, in its usual spelling, belongs to a host on the public internet. */
export function isPublicAddress(ip: string): boolean {
  const { IPv4, IPv6 } = ipaddr();
  // Octal, hexadecimal and short forms are read differently by different resolvers.
  if (IPv4.isValidFourPartDecimal(ip)) return IPv4.parse(ip).range() === "unicast";
  if (ip.includes("%") || ip.includes(".") || !IPv6.isValid(ip)) return false;
  const address = IPv6.parse(ip);
  const [first = 0, , , , fifth = 0, sixth] = address.parts;
  // The library calls unassigned space "unicast" too. Only 2000::/3 is global, less the retired 6bone at its end.
  const isGlobal = first >= 0x2000 && first < 0x3ffe;
  // ISATAP carries an IPv4 address under any prefix (RFC 5214).
  const isIsatap = (fifth & 0xfcff) === 0 && sixth === 0x5efe;
  return isGlobal && !isIsatap && address.range() === "unicast";
}
