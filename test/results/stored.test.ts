import { cpSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { associate, loadResult, predict, saveResult, writeReport } from "../../lib/index.js";
import { methods } from "../../lib/methods/registry.js";
import { manifestSchema } from "../../lib/results/manifest.js";
import { cli, readJson, root, scratch, write } from "../support/files.js";
import { analyze, expectClose } from "../support/matrices.js";

const stored = (...path) => join(root, "test/fixtures/format-1", ...path);
const schemaFile = join(root, "schema/result.schema.json");
const isValid = new Ajv().compile(readJson(schemaFile));
const unseen = { a: stored("unseen/a.tsv"), b: stored("unseen/b.tsv") };

const STORED_METHODS = ["tpca", "tica", "mcia", "jive", "parafac", "icluster", "cca"];

describe.each(STORED_METHODS)("a stored format-1 result of %s", (method) => {
  test("loads whole, and predicts as it did", async () => {
    const result = await loadResult(stored(method));
    const {
      blocks: _blocks,
      phenotypes: _phenotypes,
      ...recorded
    } = readJson(stored(method, "result.json"));
    expect(recorded).toMatchObject(
      JSON.parse(
        JSON.stringify({
          ...result,
          blocks: undefined,
          phenotypes: undefined,
          scores: undefined,
          sampleIds: undefined,
        }),
      ),
    );
    const prediction = await analyze((dataset) => predict(result, dataset), unseen);
    const lines = readFileSync(stored("predicted", method, "scores.tsv"), "utf8")
      .trim()
      .split("\n");
    const scores = lines.slice(1).flatMap((line) => line.split("\t").slice(1).map(Number));
    expectClose(prediction.scores, scores, 1e-12);
  });

  test("can be interpreted, and saved again", async () => {
    const [path, result] = [scratch(), await loadResult(stored(method))];
    expect((await associate(result)).rows).toHaveLength(3 * result.componentNames.length);
    await writeReport(stored(method), path("report.html"));
    await saveResult(result, path("again"), { report: false });
    expect(await loadResult(path("again"))).toEqual(result);
    for (const folder of [stored(method), path("again")])
      expect(isValid(readJson(join(folder, "result.json"))), JSON.stringify(isValid.errors)).toBe(
        true,
      );
  });
});

// `npx vitest run test/stored --update` writes it again.
test("the published schema is that of the code, and is not idle", async () => {
  // JSON Schema's patterns are Unicode by default, and take no flags.
  const overrideAction = ({ valibotAction, jsonSchema }) =>
    valibotAction.type === "regex"
      ? { ...jsonSchema, pattern: valibotAction.requirement.source }
      : undefined;
  const schema = {
    ...toJsonSchema(manifestSchema, { overrideAction }),
    title: "result.json of tensomics",
    description: "docs/results.md says what each field means.",
    oneOf: Object.values(methods).map((method) => {
      const { $schema: _, ...details } = toJsonSchema(method.details);
      return { properties: { method: { const: method.name }, details } };
    }),
  };
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(schemaFile);
  const record = readJson(stored("jive", "result.json"));
  expect(
    [{ method: "cca" }, { samples: -1 }, { details: {} }].map((change) =>
      isValid({ ...record, ...change }),
    ),
  ).toEqual([false, false, false]);
});

describe("a result is refused, with the file that is at fault,", () => {
  const copy = (method) => {
    const folder = scratch()("out");
    cpSync(stored(method), folder, { recursive: true });
    return folder;
  };
  const flip = (file) => {
    const bytes = readFileSync(file);
    bytes[bytes.length - 3] ^= 1;
    write(file, bytes);
  };

  test.each([
    ["one bit", flip],
    ["its last bytes", (file) => truncateSync(file, readFileSync(file).length - 8)],
    ["all", rmSync],
  ])("where any stored file has lost %s", async (_, damage) => {
    const files = readdirSync(stored("mcia"), { recursive: true }).filter((file) =>
      /\/|^(scores|samples)\.|json$/.test(file),
    );
    expect(files).toHaveLength(11);
    for (const file of files) {
      const folder = copy("mcia");
      damage(join(folder, file));
      await expect(loadResult(folder)).rejects.toMatchObject({
        code: "BAD_RESULT",
        message: expect.stringContaining(file),
      });
    }
  });

  test.each([
    [
      { formatVersion: 3, blocks: "of another form" },
      /format 3, and this version reads 2\. Upgrade/,
    ],
    [{ method: "umap" }, /field method/],
    [{ convergence: { converged: true, iterations: 777 } }, /result.json: It has been changed/],
    [{ details: { clusters: "3" } }, /field details.clusters/],
    [{ varianceExplained: [] }, /field varianceExplained/],
    [{ clustering: { labels: [1], centers: [] } }, /field clustering/],
  ])("where result.json has %j", (change, message) => {
    const file = join(copy("icluster"), "result.json");
    write(file, JSON.stringify({ ...readJson(file), ...change }));
    expect(cli("features", join(file, ".."))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  });
});
