import { BlockList } from "node:net";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isPublicAddress } from "../../src/core/guards/address.ts";

const PUBLIC =
  "8.8.8.8 172.32.0.1 100.128.0.1 169.255.0.1 223.255.255.255 2606:4700::1111 2a00:1450:4001::200e 2606:4700::1:5efe:a00:1";
const NOT_PUBLIC = {
  "special IPv4": "0.0.0.0 127.0.0.2 10.0.0.1 169.254.169.254 100.64.0.1 224.0.0.1 240.0.0.1 255.255.255.255",
  "special IPv6": ":: ::1 fe80::1 fd00::1 fec0::1 ff02::1 2001:db8::1 3fff::1 3ffe::1 4000::1 100::1",
  "IPv4 in IPv6":
    "::ffff:8.8.8.8 ::ffff:808:808 ::808:808 ::ffff:0:808:808 64:ff9b::808:808 64:ff9b:1::1 2002:808:808::1 2001::1 2606:4700::5efe:a00:1",
  "odd spellings":
    "010.8.8.8 0x8.8.8.8 8.8.8 134744072 2606:4700::8.8.8.8 2606:4700::1111%eth0 [2606:4700::1111] example.com ",
};

test.each(PUBLIC.split(" "))("%s is public", (ip) => expect(isPublicAddress(ip)).toBe(true));

test.each(Object.entries(NOT_PUBLIC))("%s: none is public", (_, list) => {
  expect(list.split(" ").filter(isPublicAddress)).toEqual([]);
});

test("no address in a special IPv4 block is public, by Node's own matching", async () => {
  const blocks =
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3";
  const special = new BlockList();
  const subnets = blocks.split(" ").map((block) => block.split("/"));
  for (const [start, bits] of subnets) special.addSubnet(start, Number(bits));
  const near = fc.tuple(fc.constantFrom(...subnets), fc.ipV4(), fc.integer({ min: 1, max: 3 }));
  await fc.assert(
    fc.property(near, ([[start], other, kept]) => {
      const ip = [...start.split(".").slice(0, kept), ...other.split(".").slice(kept)].join(".");
      return !(special.check(ip) && isPublicAddress(ip));
    }),
  );
});
