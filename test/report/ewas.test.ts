import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadResult, saveResult } from "../../lib/index.js";
import { describeWithBrowser, drawAll, openPage } from "../support/browser.js";
import { blockOf, contrastOf, normals, sheetOf, tested } from "../support/ewas.js";
import { cellsOf, cli, readJson, scratch, tableText, write } from "../support/files.js";
import { range } from "../support/matrices.js";

const normal = normals(1);
const [dose, shift] = [0, 1].map(() => range(30).map(normal));
const columns = { dose, shift, "../<b>kind": range(30).map((j) => ["=a", "b/c", "d"][j % 3]) };
const tissue = () => {
  const block = blockOf(
    300,
    30,
    (i, j) => normal() + (i < 8) * 2 * dose[j] + Math.sin(i) * shift[j],
  );
  return {
    ...block,
    values: block.values.with(
      299,
      dose.map(() => 1),
    ),
  };
};
const blocks = { a: tissue(), b: tissue() };
const manifest = () =>
  write(
    scratch()("manifest.tsv"),
    tableText([
      ["probe", "chr", "pos", "gene"],
      ...range(300).map((i) => [`f${i + 1}`, 1 + (i >> 7), 100 * i + 1, i > 0 ? `G${i}` : "=X"]),
    ]),
  );
const cellsIn = (file) =>
  readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));

test("the command writes what the library finds, with the manifest's columns", async () => {
  const path = scratch();
  const operand = `a=${write(path("a.tsv"), tableText(cellsOf(blocks.a)))}`;
  const flags = [
    "--samples",
    sheetOf(blocks.a.sampleIds, columns),
    "--test",
    "dose",
    "--manifest",
    manifest(),
    "--out",
    path("out"),
  ];
  const { stdout, stderr } = cli("ewas", operand, ...flags);
  expect(stdout, stderr).toMatch(/In a, dose goes with \d+ features/);
  const [header, first, ...rest] = cellsIn(path("out/tests/a.tsv"));
  expect(header).toEqual(
    "feature effect standardError t pValue qValue n chromosome position genes".split(" "),
  );
  const { t } = await contrastOf(tested({ a: blocks.a }, columns, { test: "dose" }));
  expect([first[0], Number(first[3]), ...first.slice(6)]).toEqual([
    "f1",
    t[0],
    "30",
    "1",
    "1",
    "'=X",
  ]);
  expect(rest.at(-1).slice(0, 7)).toEqual(["f300", "NA", "NA", "NA", "NA", "NA", "30"]);
  expect(readJson(path("out/result.json"))).toMatchObject({
    format: "tensomics-ewas",
    formatVersion: 1,
    tests: [{ files: ["tests/a.tsv"], tested: 299, hiddenVariables: 1, regions: 1 }],
  });

  expect(cli("ewas", operand, ...flags).stderr).toContain("OUTPUT_EXISTS");
  expect(cli("ewas", operand, ...flags, "--force", "--surrogates", "0", "--no-report").status).toBe(
    0,
  );
  expect(readdirSync(path("out")).sort()).toEqual(["regions", "result.json", "tests"]);
  await expect(loadResult(path("out"))).rejects.toMatchObject({ code: "BAD_RESULT" });
});

describeWithBrowser("the report of an EWAS", () => {
  test("draws every figure, and users' names stay text in it and in the files' names", async () => {
    const path = scratch();
    const sets = { name: "<i>first", members: range(8).map((i) => `f${i + 1}`) };
    const result = await tested(blocks, columns, {
      test: ["dose", "../<b>kind"],
      manifest: manifest(),
      sets,
    });
    const { files } = await saveResult(result, path("out"));
    expect(files).toEqual(
      expect.arrayContaining([
        "across/dose.tsv",
        "tests/b.dose.tsv",
        "tests/a..._b_kind.b_c-_a.tsv",
      ]),
    );
    const page = await openPage(path("out/report.html"));
    expect(await drawAll(page)).toEqual(
      expect.arrayContaining([
        "test1-qq",
        "test1-1-volcano",
        "test1-manhattan",
        "test2-feature-1",
        "test1-sets",
        "joint1-qq",
      ]),
    );
    expect(await page.locator("main b, main i").count()).toBe(0);
  });
});
