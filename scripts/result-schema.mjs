// Prints the JSON Schema of result.json, from the schemas that check it.
// usage, after a build: node scripts/result-schema.mjs > schema/result.schema.json

import { toJsonSchema } from "@valibot/to-json-schema";
import { methods } from "../dist/methods/registry.js";
import { manifestSchema } from "../dist/results/manifest.js";

// JSON Schema's patterns are Unicode by default, and take no flags.
const overrideAction = ({ valibotAction, jsonSchema }) =>
  valibotAction.type === "regex"
    ? { ...jsonSchema, pattern: valibotAction.requirement.source }
    : undefined;

const byMethod = Object.values(methods).map((method) => {
  const { $schema: _, ...details } = toJsonSchema(method.details);
  return { properties: { method: { const: method.name }, details } };
});
const schema = {
  ...toJsonSchema(manifestSchema, { overrideAction }),
  title: "result.json of tensomics",
  description: "docs/results.md says what each field means.",
  oneOf: byMethod,
};
console.log(JSON.stringify(schema, null, 2));
