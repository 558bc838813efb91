import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scoreOf } from "../../lib/evaluate/scoring.js";
import { simulate, study } from "../../lib/index.js";
import { fitPreset, methodPresets } from "../../lib/methods/presets.js";
import { signedRankTest } from "../../lib/stats/rank-tests.js";
import { describeWithBrowser, drawAll, openPage } from "../support/browser.js";
import { cli, readJson, root, scratch } from "../support/files.js";
import { analyze, total } from "../support/matrices.js";
import { read } from "../support/read.js";

const fixture = (name) => readJson(join(root, "test/fixtures", name));
const mean = (values) => total(values) / values.length;
const moment = (values, center, power) => mean(values.map((x) => (x - center) ** power));

describe("the simulation", () => {
  test.each([
    ["gaussian", 3],
    ["laplace", 6],
  ])(
    "plants %s values of the stated mean and spread, and nothing else",
    async (distribution, kurtosis) => {
      const { blocks, truth } = await simulate({
        features: 4000,
        samples: 200,
        drivers: 1000,
        noise: 2,
        distribution,
      });
      expect(
        truth.map(({ name, samples, blocks }) => [
          name,
          samples.length,
          Object.values(blocks).map(({ effect }) => effect),
        ]),
      ).toEqual([
        ["joint", 40, [3, -3]],
        ["individual.a", 20, [3]],
        ["individual.b", 20, [3]],
      ]);
      expect(new Set(truth.flatMap(({ samples }) => samples)).size).toBe(80);
      expect(
        new Set(
          truth.flatMap((source) =>
            Object.values(source.blocks).flatMap(({ features }) => features),
          ),
        ).size,
      ).toBe(4000);
      for (const [name, { values, featureIds, sampleIds }] of Object.entries(blocks)) {
        const rest = Array.from(values);
        for (const source of truth.filter((own) => own.blocks[name])) {
          const { features, effect } = source.blocks[name];
          const columns = source.samples.map((id) => sampleIds.indexOf(id));
          const cells = features
            .map((id) => 200 * featureIds.indexOf(id))
            .flatMap((start) => columns.map((j) => start + j));
          const planted = cells.map((at) => rest[at]);
          for (const at of cells) rest[at] = null;
          expect(Math.abs(mean(planted) - effect)).toBeLessThan(0.06);
          expect(Math.abs(moment(planted, effect, 2) - 4)).toBeLessThan(0.26);
          expect(moment(planted, effect, 4) / 16 / kurtosis).toBeCloseTo(1, 0.4);
        }
        const noise = rest.filter((x) => x !== null);
        expect([mean(noise), moment(noise, 0, 2) / 4, moment(noise, 0, 4) / 48]).toEqual(
          [0, 1, 1].map((x) => expect.closeTo(x, 1.5)),
        );
      }
    },
  );

  test.each(["npy", "tsv"])("is written as %s, with its truth", async (format) => {
    const out = scratch()("out");
    expect(
      cli("simulate", "--features", "200", "--seed", "5", "--format", format, "--out", out).stdout,
    ).toMatch(/synthetic/);
    const { blocks, truth } = await simulate({ features: 200, seed: 5 });
    const { values, ...ids } = await read(join(out, `b.${format}`));
    expect({ ...ids, values: Float64Array.from(values.flat()) }).toMatchObject({
      ...blocks.b,
      values: Float64Array.from(blocks.b.values),
    });
    expect(readFileSync(join(out, "truth.txt"), "utf8").trim().split("\n")).toEqual([
      ...truth[0].blocks.a.features,
      ...truth[0].blocks.b.features,
    ]);
    expect(readJson(join(out, "simulation.json"))).toMatchObject({ synthetic: true, truth });
    expect(cli("simulate", "--out", out).stderr).toMatch(/holds a simulation already/);
    expect(cli("simulate", "--features", "40", "--out", out, "--force").status).toBe(0);
    expect(readdirSync(out).filter((file) => /^a\./.test(file))).toEqual([
      "a.features.txt",
      "a.npy",
      "a.samples.txt",
    ]);
  });

  test.each([
    [{ features: 100, drivers: 26 }, /do not fit/],
    [{ features: 2e9, samples: 1e5 }, /GB of memory/],
  ])("refuses %j", (options, message) => expect(simulate(options)).rejects.toThrow(message));
});

describe("the study", () => {
  test("of the tensor methods agrees with the reference, within four standard errors", async () => {
    const reference = fixture("simulation-sensitivity.json");
    const { summary } = await study({ methods: ["tpca", "twfobi", "twjade"], runs: 60 });
    expect(summary).toHaveLength(54);
    for (const { distribution, noise, method, sensitivity, specificity } of summary) {
      const { mean: means, standardError } = reference[distribution][method];
      const level = reference.sigma.indexOf(noise);
      // Its errors are of 300 runs, and rounded to four places.
      const combined = (standardError[level] + 5e-5) * Math.sqrt(1 + 300 / 60);
      expect(
        Math.abs(sensitivity - means[level]),
        `${distribution} ${noise} ${method}`,
      ).toBeLessThan(4 * combined);
      expect(specificity).toBeCloseTo(1 - ((1 - sensitivity) * 50) / 950, 12);
    }
  });

  test("scores the other methods as their R packages' fits score, on the same draws", async () => {
    const gaps = { jive: [], parafac: [], icluster: [], cca: [], scca: [] };
    for (const { noise, seed, sum, sensitivity } of fixture("simulation-scores.json")) {
      const simulation = await simulate({ noise, seed });
      expect(
        total(Object.values(simulation.blocks).map(({ values }) => total(values))),
      ).toBeCloseTo(sum, 5);
      for (const [name, own] of Object.entries(gaps)) {
        const options = {
          ...methodPresets[name].knownRanks,
          rankRule: "paper",
          match: "features",
          seed,
        };
        const fit = await analyze(
          (dataset) => fitPreset(name, dataset, options),
          simulation.blocks,
        );
        own.push((await scoreOf(fit, simulation, {})).sensitivity - sensitivity[name]);
      }
    }
    const { parafac, ...others } = gaps;
    // Two features in a hundred: R's starts and permutations are not ours.
    for (const own of Object.values(others))
      expect(Math.max(...own.map(Math.abs))).toBeLessThan(0.0201);
    // One PARAFAC fit depends on its starts, so only the mean can agree.
    expect(Math.abs(mean(parafac))).toBeLessThan(
      3 * Math.sqrt(moment(parafac, mean(parafac), 2) / (parafac.length - 1)),
    );
  });

  test("is the same on any number of workers, and a smaller one is part of it", async () => {
    const small = { features: 200, samples: 40, noise: [2, 4], runs: 3, seed: 4 };
    const [one, three] = [
      await study({ ...small, threads: 1 }),
      await study({ ...small, threads: 3 }),
    ];
    expect([three.runs, three.summary, three.tests]).toEqual([one.runs, one.summary, one.tests]);
    expect(one.runs).toHaveLength(2 * 2 * 3 * 8);
    const part = await study({
      ...small,
      noise: [4],
      runs: 2,
      distributions: ["laplace"],
      methods: ["jive"],
    });
    expect(one.runs).toEqual(expect.arrayContaining(part.runs));
    expect((await study({ ...small, seed: 5, methods: ["tpca"] })).runs[0].seed).not.toBe(
      one.runs[0].seed,
    );
  });

  test("pairs its tests by run", async () => {
    const { runs, tests } = await study({
      methods: ["tpca", "twfobi"],
      noise: [4],
      distributions: ["gaussian"],
      runs: 30,
    });
    const [own, others] = ["tpca", "twfobi"].map((name) =>
      Float64Array.from(
        runs.filter(({ method }) => method === name),
        ({ sensitivity }) => Math.round(100 * sensitivity),
      ),
    );
    expect(tests[0]).toMatchObject({
      measure: "sensitivity",
      method: "tpca",
      difference: expect.closeTo((mean(own) - mean(others)) / 100, 12),
      pValue: signedRankTest(own, others).pValue,
    });
  });

  test("stops when it is aborted, and refuses to be endless", async () => {
    const controller = new AbortController();
    const onProgress = ({ fraction }) => fraction > 0 && controller.abort(new Error("Enough."));
    await expect(study({ signal: controller.signal, onProgress })).rejects.toThrow("Enough.");
    await expect(study({ runs: 100_000 })).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  });
});

describeWithBrowser("the study's command", () => {
  test("writes its tables, figures and report", async () => {
    const out = scratch()("out");
    const { stdout } = cli(
      "study",
      "--runs",
      "2",
      "--noise",
      "1,3",
      "--features",
      "200",
      "--samples",
      "40",
      "--out",
      out,
    );
    expect(stdout).toMatch(
      /σ +tpca +twfobi +twjade +jive +parafac +icluster +cca +scca\n +1 +1\.000/,
    );
    expect(readJson(join(out, "study.json")).files).toEqual(
      expect.arrayContaining([
        "summary.tsv",
        "tests.tsv",
        "runs.tsv",
        "times.tsv",
        "figures/sensitivity.svg",
      ]),
    );
    expect(await drawAll(await openPage(join(out, "report.html")))).toEqual([
      "sensitivity",
      "specificity",
      "paired-gaussian",
      "paired-laplace",
      "time",
    ]);
  });
});
