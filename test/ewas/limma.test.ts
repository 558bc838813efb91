import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ewas } from "../../lib/index.js";
import { contrastOf, tested } from "../support/ewas.js";
import { describeWithShared, readJson, root, scratch, shared, write } from "../support/files.js";
import { analyze, ids } from "../support/matrices.js";

const reference = readJson(join(root, "test/fixtures/ewas.json"));
const columns = Object.fromEntries(
  ["dose", "sex", "group", "age"].map((name) => [name, reference.sheet.map((row) => row[name])]),
);
const run = (kind, options) => {
  const values = reference.values[kind].map((row) => row.map((x) => x ?? Number.NaN));
  const block = { values, featureIds: ids("f", values.length), sampleIds: ids("s", 21) };
  return tested({ block }, columns, { surrogates: 0, ...options });
};

/** Each value to this share of its own size, and NaN where R has NA. */
function expectAgreement(actual, expected, tolerance = 1e-7) {
  for (const [name, values] of Object.entries(expected)) {
    const off = values.flatMap((value, i) => {
      const own = actual[name][i];
      const isRight = value === null ? Number.isNaN(own) : Math.abs(own / value - 1) < tolerance;
      return isRight ? [] : [[name, i, own, value]];
    });
    expect(off.slice(0, 3)).toEqual([]);
  }
}

describe.for(["complete", "gapped"])("limma's numbers on a %s block", (kind) => {
  const expected = reference.tests[kind];

  test.for([
    ["dose", {}],
    ["trend", { trend: true }],
  ])("for a number (%s)", async ([name, options]) => {
    const result = run(kind, { test: "dose", covariates: ["age", "sex"], ...options });
    expectAgreement(await contrastOf(result), expected[name][0]);
  });

  test("for several columns in one pass", async () => {
    const result = await run(kind, { test: ["sex", "group", "dose"], covariates: ["age"] });
    const [sex, group, dose] = await Promise.all(result.tests.map((own) => own.statistics()));
    expectAgreement(sex.contrasts[0], expected.sex[0]);
    expectAgreement(dose.contrasts[0], expected.doseByAge[0]);
    expect(group.contrasts.map(({ name }) => name)).toEqual(["b-a", "c-a"]);
    for (const c of [0, 1]) expectAgreement(group.contrasts[c], expected.group[c]);
    expect([...dose.n]).toEqual(reference.values[kind].map((row) => row.filter(Boolean).length));
  });
});

test("limma's F, and a contrast by name or by reference", async () => {
  const options = { test: "group", covariates: ["age"] };
  const { tests } = await run("complete", { ...options, contrasts: "C-b" });
  const { overall, contrasts } = await tests[0].statistics();
  expectAgreement(overall, reference.overall);
  expectAgreement(contrasts[0], { t: reference.cLessB });
  const other = await (await run("complete", { ...options, reference: "b" })).tests[0].statistics();
  expect(other.contrasts.map(({ name }) => name)).toEqual(["a-b", "c-b"]);
  expectAgreement(other.contrasts[1], { t: reference.cLessB });
});

describeWithShared("limma itself, on real data", () => {
  const hasLimma = spawnSync("Rscript", ["-e", "library(limma); library(jsonlite)"]).status === 0;

  test.runIf(hasLimma).for([
    ["smoking/blood.tsv.gz", "pack_years", "conversion", "pack_years"],
    ["ra-blood/betas.tsv.gz", "disease", "age,gender", "disease"],
  ])("%s", async ([file, column, covariates, term]) => {
    const [block, samples] = [file, file.replace(/\/.*/, "/samples.tsv")].map((own) =>
      shared("data", own),
    );
    const script = `
      y <- as.matrix(read.delim("${block}", row.names = 1, check.names = FALSE))
      s <- read.delim("${samples}", row.names = 1)[colnames(y), ]
      design <- model.matrix(~ ${covariates.replace(",", "+")} + ${column}, s)
      fit <- limma::eBayes(limma::lmFit(y[, rownames(design)], design))
      cat(jsonlite::toJSON(list(t = fit$t[, "${term}"], pValue = fit$p.value[, "${term}"]), digits = I(12)))`;
    const { stdout } = spawnSync("Rscript", [write(scratch()("limma.R"), script)], {
      encoding: "utf8",
    });
    const names = covariates.split(",");
    const options = { test: column, covariates: names, numeric: names.slice(0, 1), surrogates: 0 };
    const result = analyze(ewas, { block }, options, { samples });
    expectAgreement(await contrastOf(result), JSON.parse(stdout), 1e-6);
  });
});
