import type { JsonObject } from "../core/json/value.ts";
import { compileForm, type Form } from "../core/outer/form.ts";
import { extractPrompt } from "../core/outer/prompts.ts";
import type { Endpoint } from "../core/policy/document.ts";
import { SchemaError } from "../core/schema/compile.ts";
import { OutboundError } from "../outbound/errors.ts";
import { complete } from "../outbound/model.ts";
import { RequestError } from "./errors.ts";
import { randomId } from "./ids.ts";
import type { ExtractParams } from "./outer-types.ts";

const DEFAULT_SECONDS = 60;

export interface Extraction {
  readonly clean: boolean;
  ask(): Promise<JsonObject>;
}

/** Checks the schema. Nothing is sent until `ask`. */
export function prepare(endpoint: Endpoint, { schema, content, instructions = "" }: ExtractParams): Extraction {
  const form = formOf(schema);
  return {
    clean: form.clean,
    async ask() {
      const prompt = extractPrompt(form.schema, instructions, content, randomId());
      const deadline = Date.now() + (endpoint.timeoutSeconds ?? DEFAULT_SECONDS) * 1000;
      const value = form.read(await complete(endpoint, prompt, deadline));
      if (!value) throw new OutboundError("the model's answer does not fit the schema");
      return value;
    },
  };
}

function formOf(schema: JsonObject): Form {
  try {
    return compileForm(schema);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new RequestError(`extract: param \`schema\`, at /${error.path.join("/")}: ${error.message}`);
  }
}
