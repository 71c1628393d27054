import { createPrivateKey, generateKeyPairSync, sign } from "node:crypto";
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callgate, folderWith } from "../support/daemon.ts";
import { agentOf, newKey, office } from "./support.ts";

const ID = "a".repeat(48);
const WIPE = { name: "wipe", arguments: { n: 5 } };
const signing = (file, id, call) =>
  callgate(["approvals", "sign", "--key", file, "--id", id], {
    input: typeof call === "string" ? call : JSON.stringify(call),
  });
const signed = (...args) => signing(...args).stdout.trim();

test("keygen writes a key that only its owner can read, and never writes over a file or through a link", () => {
  const { file, publicKey } = newKey();
  const before = readFileSync(file, "utf8");
  expect(Buffer.from(publicKey, "base64")).toHaveLength(32);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  symlinkSync(`${file}.target`, `${file}.link`);
  for (const taken of [file, `${file}.link`]) {
    const stderr = expect.stringContaining("exists");
    expect(callgate(["approvals", "keygen", taken])).toMatchObject({ status: 1, stdout: "", stderr });
  }
  expect([readFileSync(file, "utf8"), existsSync(`${file}.target`)]).toEqual([before, false]);
});

test("only an approver's signature over this id and call approves, and only once", async () => {
  const { file, policy } = newKey();
  const agent = await agentOf(policy);
  const id = await agent.ask("wipe", { n: 5 });
  const refused = (params) => expect(agent.call("approve", params)).rejects.toThrow("approver's signature");
  for (const signature of [
    undefined,
    "",
    "not base64!",
    signed(newKey().file, id, WIPE),
    signed(file, ID, WIPE),
    signed(file, id, { ...WIPE, name: "burn" }),
    signed(file, id, '{"name":"wipe","arguments":{"n":5.0}}'),
  ]) {
    await refused({ id, signature });
  }
  const signature = signed(file, id, WIPE);
  await agent.call("approve", { id, signature });
  expect(await agent.verdict("wipe", { n: 5 })).toBe("allow");

  await expect(agent.call("approve", { id, signature })).rejects.toThrow("already used");
  await refused({ id: await agent.ask("wipe", { n: 5 }), signature });
  await refused({ id: await agent.ask("wipe", { n: 5 }, { session: undefined }), signature });
});

test("rejecting needs no key", async () => {
  const { agent, shell } = await office(newKey().policy);
  const policy = join(agent.cwd, "callgate.yaml");
  expect(shell("reject", await agent.ask("wipe"), "--policy", policy).status).toBe(0);
  expect(await agent.states()).toEqual(["rejected"]);
});

test("the signed bytes are the documented ones, for a call in any provider's shape", () => {
  const { file } = newKey();
  const args = String.raw`{ "z": [5.0, 1.50, 1e3, -0], "a": "\u00e9\/\n\u001f", "B": {"y": null, "10": 1, "9": 2} }`;
  const call = String.raw`{"arguments":{"B":{"10":1,"9":2,"y":null},"a":"${"é"}/\n\u001f","z":[5.0,1.5,1e3,0]},"name":"wipe"}`;
  const bytes = Buffer.from(`callgate approval 1\n${ID}\n${call}`);
  const expected = sign(null, bytes, createPrivateKey(readFileSync(file))).toString("base64");
  for (const shape of [
    `\ufeff{"name":"wipe","arguments":${args}}\r\n`,
    `{"type":"tool_use","id":"1","name":"wipe","input":${args}}`,
    `{"functionCall":{"name":"wipe","args":${args}}}`,
    { type: "function", function: { name: "wipe", arguments: args } },
  ]) {
    expect(signed(file, ID, shape)).toBe(expected);
  }
});

test("sign names what is wrong with its input", () => {
  const { file, publicKey } = newKey();
  const curve = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
  const folder = folderWith({ public: publicKey, curve });
  for (const [result, cause] of [
    [signing(file, "abc", WIPE), "whole id"],
    [signing(file, ID, ""), "one call as JSON"],
    [signing(file, ID, '{"name":"wipe","arguments":{"n":1,"n":2}}'), "duplicate key"],
    [signing(file, ID, { arguments: {} }), "malformed call"],
    [signing(join(folder, "public"), ID, WIPE), "not an Ed25519 private key"],
    [signing(join(folder, "curve"), ID, WIPE), "not an Ed25519 private key"],
    [signing(join(folder, "none"), ID, WIPE), "no such file"],
  ]) {
    expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
  }
});

test("a key saved with a byte order mark and CRLF signs alike", () => {
  const { file } = newKey();
  writeFileSync(`${file}.saved`, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
  expect(signing(`${file}.saved`, ID, WIPE)).toMatchObject({ status: 0, stdout: signing(file, ID, WIPE).stdout });
});
