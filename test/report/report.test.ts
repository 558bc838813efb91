import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import {
  associate,
  loadResult,
  mcia,
  openDataset,
  saveResult,
  tica,
  writeReport,
} from "../../lib/index.js";
import { eigenvalues } from "../../lib/linalg/eigen.js";
import { Matrix } from "../../lib/linalg/matrix.js";
import { expectedEigenvalues } from "../../lib/stats/marchenko-pastur.js";
import { cellsOf, cli, scratch, tableText, write } from "../support/files.js";
import {
  analyze,
  expectClose,
  ids,
  mapBlocks,
  mapValues,
  pick,
  planted,
  randomRows,
  range,
} from "../support/matrices.js";
import { gmtText, manifestText } from "../support/study.js";

const { inputs, mixing } = planted({ samples: 30, sources: 3 });
const text = (file) => readFileSync(file, "utf8");
const visible = (file) => /<main>(.*)<\/main>/s.exec(text(file))[1].replace(/<[^>]+>/g, "");

/** Synthetic: the batch is the first source, and the dose, more weakly, the second. */
function study(sampleIds = ids("s", 30), group = (j) => ["a", "b"][j % 2]) {
  const path = scratch();
  const rows = sampleIds.map((id, j) => [
    id,
    j === 1 ? "SECRET 0" : `Secret ${j}`,
    mixing.get(j, 0).toFixed(3).replace("-", "1"),
    mixing.get(j, 1) + (j % 3) / 4,
    group(j),
    mixing.get(j, 0),
  ]);
  mkdirSync(path("Our Lab (1)"));
  const samples = write(
    path("Our Lab (1)/sheet.tsv"),
    tableText([["sample", "surname", "code", "dose", "group", "scan"], ...rows]),
  );
  const named = mapBlocks(inputs, (block) => ({ ...block, sampleIds }));
  const blocks = Object.entries(named).map(
    ([name, block]) => `${name}=${write(path(`${name}.tsv`), tableText(cellsOf(block)))}`,
  );
  const manifest = write(path("m.tsv"), manifestText(ids("f", 600)));
  const sets = write(path("s.gmt"), gmtText({ one: ids("G", 30), two: ids("f", 40) }));
  const fitted = async () => {
    const dataset = await openDataset(named, { samples });
    return tica(dataset, { normalize: "none", components: 3 }).finally(() => dataset.close());
  };
  return { path, samples, blocks, manifest, sets, fitted };
}

describe("a saved result", () => {
  test("opens with the biology, though a technical association is stronger", async () => {
    const { path, fitted } = study();
    const fit = await fitted();
    const { rows } = await associate(fit);
    expect(rows[0].phenotype).toBe("scan");
    const { findings } = await saveResult(fit, path("out"), { phenotypes: ["dose", "scan"] });
    expect(findings[0].text).toMatch(
      new RegExp(
        `^${rows.find(({ phenotype }) => phenotype === "dose").component} (rises|falls) with dose`,
      ),
    );
    expect(findings[1].text).toMatch(/with scan .*may be technical/);
    expect(visible(path("out/report.html"))).toContain(findings[0].text);
  });

  test("keeps its sheet, but no names and no folders", async () => {
    const { path, blocks, samples } = study([...ids("s", 29), "last"]);
    write(samples, text(samples).replace(/^last.*\n/m, ""));
    expect(cli("tica", ...blocks, "--samples", samples, "--out", path("out")).status).toBe(0);
    for (const file of ["report.html", "samples.tsv", "result.json"])
      expect(text(path("out", file))).not.toContain("Secret");
    expect(visible(path("out/report.html"))).toContain("sheet.tsv has no row for 1 sample");
    for (const folder of [path(), "Our Lab"])
      expect(text(path("out/report.html"))).not.toContain(folder);
    const { rows } = await associate(path("out"));
    expect(rows).toEqual((await associate(path("out"), { samples })).rows);
    expect(text(path("out/associations.tsv")).split("\n")[1]).toContain(`${rows[0].pValue}`);
  });

  test("says what was dropped and imputed", async () => {
    const b1 = mapValues(inputs.b1, (x, i, j) =>
      (i === 0 && j < 20) || (i === 1 && j < 2) ? Number.NaN : x,
    );
    const path = scratch();
    await saveResult(
      await analyze(tica, { b1, b2: pick(inputs.b2, range(600), range(29)) }),
      path("out"),
    );
    const page = visible(path("out/report.html"));
    expect(page).toMatch(
      /Dropped from b1: 1 sample that another block lacks \(&quot;s30&quot;\) and 1 feature with too many/,
    );
    expect(page).toContain("Imputed in b1: 2 missing values");
  });

  test("keeps formulas as text in every table, and reads them back", async () => {
    const { path, fitted } = study(ids("=s", 30), (j) => ["@SUM(1)", '"+a\tb"'][j % 2]);
    const fit = await fitted();
    await saveResult(fit, path("out"), { sets: { name: "-set", members: ids("f", 30) } });
    expect(await loadResult(path("out"))).toEqual(fit);
    expect(cli("cluster", path("out"), "--out", path("out/groups.csv")).status).toBe(0);
    for (const file of ["samples.tsv", "associations.tsv", "enrichment.tsv", "groups.csv"]) {
      expect(text(path("out", file))).toMatch(/'[=+@-]/);
      expect(text(path("out", file))).not.toMatch(/(^|[\t,])"?([=+@]|-[a-z])/m);
    }
    const { rows } = await associate(fit, { samples: path("out/groups.csv") });
    expect(rows[0]).toMatchObject({ phenotype: "cluster", samples: 30 });
  });

  test("is not lost over sets or a manifest that do not suit it", async () => {
    const { path, fitted } = study();
    const manifest = write(path("other.tsv"), manifestText(ids("x", 9)));
    const options = { manifest, sets: { name: "strange", members: ["y"] } };
    const { warnings } = await saveResult(await fitted(), path("out"), options);
    expect(warnings.map(({ code }) => code)).toEqual(["ANALYSIS_SKIPPED", "ANALYSIS_SKIPPED"]);
    await expect(writeReport(path("out"), path("r.html"), options)).rejects.toMatchObject({
      code: "NO_COMMON_FEATURES",
    });
  });

  test("keeps no table or report of the fit that it replaces", async () => {
    const { path, fitted, sets } = study();
    await saveResult(await fitted(), path("out"), { sets });
    await saveResult(await analyze(tica, inputs), path("out"), { force: true, report: false });
    expect(readdirSync(path("out")).sort()).toEqual([
      "loadings",
      "result.json",
      "scores.tsv",
      "top-features.tsv",
      "training",
    ]);
  });

  test("of many samples draws some, and stays small", async () => {
    const path = scratch();
    const blocks = Object.fromEntries(
      ["a", "b"].map((name, t) => [name, randomRows(12, 30_000, t + 1)]),
    );
    await saveResult(await analyze(mcia, blocks), path("out"));
    expect(visible(path("out/report.html"))).toContain("5,000 of the 30,000 samples");
    expect(text(path("out/report.html")).length).toBeLessThan(2e6);
  });
});

describe("the commands on a saved result", () => {
  test("each print a summary, give JSON and write their rows", async () => {
    const { path, fitted, manifest, sets } = study();
    await saveResult(await fitted(), path("out"));
    for (const [command, ...flags] of [
      ["phenotypes", "--covariates", "scan", "--covariates", "group"],
      ["features", "--top", "3", "--sign", "Negative", "--manifest", manifest],
      ["drivers"],
      ["drivers", "--common"],
      ["enrich", "--sets", sets, "--manifest", manifest],
      ["gsea", "--sets", sets, "--only", "2"],
      ["chromosomes", "--manifest", manifest],
      ["specificity"],
      ["cluster", "--algorithm", "kmeans", "--clusters", "3"],
    ]) {
      const { rows } = JSON.parse(cli(command, path("out"), ...flags, "--json").stdout);
      const { stdout, stderr } = cli(
        command,
        path("out"),
        ...flags,
        "--out",
        path("t.csv"),
        "--force",
      );
      expect(stdout, stderr).toMatch(/\n {2}\w.*\n\nWrote [\d,]+ rows/s);
      const [header, ...lines] = text(path("t.csv")).trimEnd().split("\n");
      expect([header, lines.length]).toEqual([Object.keys(rows[0]).join(), rows.length]);
    }
  });

  test("write the header of a table that has no row", async () => {
    const { path, fitted } = study();
    await saveResult(await fitted(), path("out"));
    const headerOf = (...flags) => {
      cli("drivers", path("out"), ...flags, "--out", path("t.tsv"), "--force");
      return text(path("t.tsv")).split("\n")[0];
    };
    for (const flags of [[], ["--common"]])
      expect(headerOf(...flags, "--kurtosis", "1e6")).toBe(headerOf(...flags));
  });

  test("replace nothing unasked, and never an input", async () => {
    const { path, fitted, samples } = study();
    await saveResult(await fitted(), path("out"));
    for (const [args, message] of [
      [["report", path("out")], /exists already/],
      [["report", path("out"), "--out", samples, "--force"], /\.html/],
      [
        ["phenotypes", path("out"), "--samples", samples, "--out", samples, "--force"],
        /It is the input/,
      ],
      [["cluster", path("out"), "--out", path("out/scores.tsv"), "--force"], /It is the input/],
      [
        ["features", path("out"), "--out", path("out/loadings/b1.features.txt"), "--force"],
        /It is the input/,
      ],
    ])
      expect(cli(...args)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  test("write the report again, and its figures as SVG", () => {
    const { path, blocks, samples, manifest } = study();
    cli("mcia", ...blocks, "--components", "2", "--no-report", "--out", path("out"));
    expect(existsSync(path("out/report.html"))).toBe(false);
    expect(cli("report", path("out"), "--samples", samples).stdout).toMatch(/^- Factor\d/);
    expect(visible(path("out/report.html"))).toContain("with dose");

    const flags = [
      "--samples",
      samples,
      "--manifest",
      manifest,
      "--axes",
      "2,Factor1",
      "--color",
      "group",
    ];
    expect(cli("figures", path("out"), ...flags, "--out", path("svg"))).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect(readdirSync(path("svg"))).toEqual(
      expect.arrayContaining(["score-heat-map.svg", "Factor2-genome-b1.svg"]),
    );
    expect(text(path("svg/scores.svg"))).toMatch(/^<svg.*>Factor2 \(.*>Factor1 \(.*>group</s);
  });

  test.each([
    [["--sets", "absent.gmt"], /absent.gmt/],
    [["--covariates", "weight"], /"weight"/],
    [["--gsea"], /needs sets/],
  ])("a fit is not begun with %j", (flags, message) => {
    const { path, blocks, samples } = study();
    const { status, stderr } = cli(
      "tica",
      ...blocks,
      "--samples",
      samples,
      ...flags,
      "--out",
      path("out"),
      "--json",
    );
    expect([status, stderr.includes("covariance")]).toEqual([2, false]);
    expect(JSON.parse(stderr.trimEnd().split("\n").at(-1)).message).toMatch(message);
  });
});

test.each([
  [200, 2000],
  [300, 150],
])("the Marchenko–Pastur curve is that of %d × %d noise", async (samples, features) => {
  const noise = Matrix.fromRows(randomRows(features, samples));
  const values = await eigenvalues(
    noise.transposedTimes(noise).scaled(1 / features),
    Run.start({}),
  );
  const [size, larger] = [Math.min(samples, features), Math.max(samples, features)];
  const law = { size, ratio: size / larger, variance: larger / features };
  const curve = expectedEigenvalues(law, range(size));
  expectClose(curve, values.slice(0, curve.length), 0.04);
});
