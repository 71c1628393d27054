import { expect, test } from "vitest";
import { readDefinitions } from "../../src/core/policy/definitions.ts";

const schema = { type: "object", properties: { q: { type: "string", default: null } } };
const find = { name: "find", description: "Finds." };
const mcp = { ...find, inputSchema: schema };
const bedrock = [{ toolSpec: { ...find, inputSchema: { json: schema } } }, { cachePoint: { type: "default" } }];

test.each([
  ["MCP", { tools: [mcp] }],
  ["a JSON-RPC answer", { jsonrpc: "2.0", id: 1, result: { tools: [mcp] } }],
  ["a bare list", [mcp]],
  ["one definition", mcp],
  ["OpenAI Chat", { model: "m", tools: [{ type: "function", function: { ...find, parameters: schema } }] }],
  ["OpenAI Responses", [{ type: "function", ...find, parameters: schema, strict: true }, { type: "web_search" }]],
  [
    "Anthropic",
    [
      { type: "custom", ...find, input_schema: schema },
      { type: "bash_20250124", name: "bash" },
    ],
  ],
  ["Gemini", [{ functionDeclarations: [{ ...find, parametersJsonSchema: schema }] }, { googleSearch: {} }]],
  ["a Gemini request", { tools: [{ functionDeclarations: [mcp] }], toolConfig: { functionCallingConfig: {} } }],
  ["Gemini in Python", { function_declarations: [{ ...find, parameters: null, parameters_json_schema: schema }] }],
  ["Bedrock", { toolConfig: { tools: bedrock, toolChoice: { auto: {} } } }],
])("%s", (_, document) => expect(readDefinitions(document)).toEqual([{ ...find, schema }]));

test("namespaces, annotations, and tools without a schema", () => {
  const annotations = { readOnlyHint: true };
  const tools = [
    { type: "function", name: "now", parameters: null, annotations },
    { type: "custom", name: "sql" },
  ];
  expect(readDefinitions([{ type: "namespace", name: "db", tools }])).toEqual([
    { name: "db.now", schema: { type: "object", properties: {} }, annotations },
    { name: "db.sql", schema: { type: "object", properties: { input: { type: "string" } }, required: ["input"] } },
  ]);
});

test("Gemini's dialect becomes JSON Schema, and the names of arguments stay as they are", () => {
  const properties = {
    max_items: { type: "ARRAY", min_items: "1", maxItems: "3", items: { ref: "#/defs/Floor" }, any_of: null },
    type: { type: "TYPE_UNSPECIFIED", any_of: [{ type: "STRING", enum: ["1"], nullable: true }] },
  };
  const defs = { Floor: { type: "INTEGER", format: "enum", enum: ["1", "2"] } };
  expect(readDefinitions([{ name: "a", parameters: { type: "OBJECT", properties, defs } }])[0].schema).toEqual({
    type: "object",
    properties: {
      max_items: { type: "array", minItems: 1, maxItems: 3, items: { $ref: "#/$defs/Floor" } },
      type: { anyOf: [{ type: "string", enum: ["1"], nullable: true }] },
    },
    $defs: { Floor: { type: "integer", format: "enum", enum: [1, 2] } },
  });
});

test.each([
  [{ max_length: 2 }, { maxLength: 2 }],
  [{ maxLength: "2" }, { maxLength: 2 }],
  [
    { type: "STRING", const: null, title: "1", "x-a_b": 1 },
    { type: "string", const: null, title: "1", "x-a_b": 1 },
  ],
  [{ additional_properties: { type: "STRING" } }, { additionalProperties: { type: "string" } }],
  [{ additional_properties: false }, { additionalProperties: false }],
  [
    { title: "Plain", default: null },
    { title: "Plain", default: null },
  ],
])("one sign of Gemini's dialect is enough, and nothing else changes: %j", (parameters, expected) => {
  expect(readDefinitions([{ name: "a", parameters }])[0].schema).toEqual(expected);
});

test.each([
  [null, "the file must be a tool definition or a list of them"],
  [schema, "the file has neither a `name` nor `tools`"],
  [{ jsonrpc: "2.0", id: 1, error: {} }, "the file is a JSON-RPC message without a `result`"],
  [{ tools: [mcp, { inputSchema: schema }] }, "entry `tools[1]` has neither a `name`"],
  [{ tools: [mcp, mcp] }, "entry `tools[1]` defines `find` again, after `tools[0]`"],
  [[{ ...mcp, parameters: schema }], "entry `[0]` gives `find` two schemas"],
  [[{ ...find, inputSchema: "{}" }], "entry `[0]` must have a JSON Schema as the `inputSchema` of `find`"],
  [[{ ...find, paramters: schema }], "has `paramters`; did you mean `parameters`?"],
])("%j is refused", (document, cause) => expect(() => readDefinitions(document)).toThrow(cause));
