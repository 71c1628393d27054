import { expect, test } from "vitest";
import { listServerTools } from "../../src/mcp/list-tools.ts";

const node = process.execPath;

test.each(["either", "strict"])("lists the tools of a server in %s style", async (style) => {
  const tools = await listServerTools([node, "test/mcp/sdk-server.mjs", style]);
  expect(tools.map(({ name }) => name)).toEqual(["read", "write", "paint"]);
  expect(tools[1].schema.required).toEqual(["text"]);
});

test("a command that is no server gets a message that says so", async () => {
  await expect(listServerTools(["callgate-no-such-program"])).rejects.toThrow("no such program");
  await expect(listServerTools([node, "-p", "1"])).rejects.toThrow("starts an MCP server on stdio");
});
