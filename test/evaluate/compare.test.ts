import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { recoveryOf } from "../../lib/evaluate/sensitivity.js";
import { IdList } from "../../lib/formats/id-list.js";
import {
  cca,
  compare,
  Matrix,
  openDataset,
  saveComparison,
  simulate,
  tica,
  topFeatures,
} from "../../lib/index.js";
import { fitPreset } from "../../lib/methods/presets.js";
import { describeWithBrowser, drawAll, openPage } from "../support/browser.js";
import { cli, describeWithShared, readJson, scratch, shared } from "../support/files.js";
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
  shuffled,
} from "../support/matrices.js";
import { fitOf } from "../support/study.js";

const EIGHT = ["tpca", "twfobi", "twjade", "jive", "parafac", "icluster", "cca", "scca"];
const { inputs, mixing } = planted({ samples: 40, sources: 3 });
const methodsOf = ({ fits }) => fits.map(({ method }) => method);
const rowsOf = (file) =>
  readFileSync(file, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));

describe("a comparison", () => {
  test("reports each method's own stages, under its name", async () => {
    const events = [];
    const onProgress = (event) => events.push(event);
    await analyze(compare, inputs, { methods: ["parafac"], onProgress });
    const own = events.filter(({ stage }) => stage.startsWith("parafac"));
    expect(own[0]).toEqual({ stage: "parafac", fraction: 0 });
    expect(own).toContainEqual({ stage: "parafac: loadings", fraction: 1 });
  });

  test.each(["bulk", "paper"])(
    "by the %s rule shares passes, and gives each method's own result all the same",
    async (rankRule) => {
      const comparison = await analyze(compare, inputs, { rankRule });
      expect(methodsOf(comparison)).toEqual([...EIGHT, "mcia"]);
      expect(comparison.shared.sparedPasses).toBeGreaterThan(30);
      for (const { method, options, scores } of comparison.fits) {
        const alone = await analyze((dataset) => fitPreset(method, dataset, options), inputs);
        expectClose(scores, alone.scores, 1e-9);
      }
      const { joint, blocks } = comparison.dimensions;
      const counts = Object.fromEntries(
        comparison.fits.map(({ method, componentNames }) => [method, componentNames.length]),
      );
      const [most, both] = [Math.max(blocks.b1, blocks.b2), blocks.b1 + blocks.b2];
      expect(counts).toMatchObject(
        rankRule === "paper"
          ? {
              twjade: most,
              jive: joint + both,
              parafac: both - joint,
              icluster: most - 1,
              cca: joint,
            }
          : { twjade: 3, jive: 3, icluster: 3, cca: 3 },
      );
      expect(comparison.fits[0].options.normalize).toBe(
        rankRule === "paper" ? "none" : "standardize",
      );
    },
  );

  test("finds the planted sources to be what the methods agree on", async () => {
    const { agreement, fits } = await analyze(compare, inputs, {
      methods: ["twjade", "twfobi", "tpca"],
    });
    const common = agreement.groups.filter(({ members }) => members.length > 1);
    expect(common).toHaveLength(mixing.columns);
    const members = common.flatMap((group) =>
      group.members.map(({ method, component }) => `${method} ${component}`),
    );
    expect(new Set(members).size).toBe(members.length);
    expect(fits.map((_, m) => agreement.overall[m][m])).toEqual(
      range(3).map(() => expect.closeTo(1, 12)),
    );
  });

  test("passes over the methods that do not suit the data, and says why", async () => {
    const apart = await analyze(compare, {
      ...inputs,
      b2: { ...inputs.b2, featureIds: ids("g", 600).with(0, "f1") },
    });
    expect(methodsOf(apart)).toEqual(["jive", "icluster", "cca", "scca", "mcia"]);
    expect(apart.skipped[0]).toEqual({
      method: "tpca",
      reason: expect.stringMatching(/share most of their features/),
    });
    expect(apart.fits[2].options.match).toBe("samples");
    expect(methodsOf(await analyze(compare, { b1: inputs.b1 }))).toEqual([
      "tpca",
      "twfobi",
      "twjade",
      "icluster",
      "mcia",
    ]);
    await expect(
      analyze(compare, { a: randomRows(300, 60) }, { methods: ["tpca"] }),
    ).rejects.toThrow(/No method suits.*RMT finds no/);
  });

  test.each([
    [{ truth: ["x"] }, /No feature is among "x"/],
    [{ resamples: 2 }, /needs known features/],
    [{ truth: ["f1"], resamples: 2 }, /Every draw of 1,000 features would be the same/],
  ])("refuses %j", (options, message) =>
    expect(analyze(compare, inputs, options)).rejects.toThrow(message),
  );

  test("resamples the background by ID, whatever the files' order", async () => {
    const fit = await analyze(tica, inputs, { algorithm: "jade" });
    const truth = (await topFeatures(fit, { top: 20, only: ["1"], blocks: ["b1"] })).rows.map(
      ({ feature }) => feature,
    );
    const options = {
      truth: [...truth, "absent"],
      methods: ["twjade", "jive"],
      resamples: 3,
      background: 200,
    };
    const comparison = await analyze(compare, inputs, options);
    expect(comparison.warnings).toContainEqual({
      code: "LISTED_ABSENT",
      message: expect.stringContaining("1 of the 21"),
    });
    expect(comparison.fits[0].recovery.curve.at(-1)).toMatchObject({ selected: 20, max: 1 });
    expect(comparison.resampled.map(({ draw, method }) => `${draw} ${method}`)).toEqual([
      "1 twjade",
      "1 jive",
      "2 twjade",
      "2 jive",
      "3 twjade",
      "3 jive",
    ]);
    expect(
      Math.min(
        ...comparison.resampled.filter(({ method }) => method === "twjade").map(({ max }) => max),
      ),
    ).toBeGreaterThan(0.9);
    const moved = mapBlocks(inputs, (block, _, t) => pick(block, shuffled(600, t + 1)));
    expect((await analyze(compare, moved, options)).resampled).toEqual(comparison.resampled);
  });
});

test("every method is scored out of the same known features", async () => {
  const partial = {
    ...inputs,
    b2: pick(inputs.b2, range(inputs.b2.featureIds.length).slice(5), range(40)),
  };
  const { fits } = await analyze(compare, partial, {
    methods: ["tpca", "mcia"],
    truth: ids("f", 20),
  });
  expect(fits.map(({ recovery }) => recovery.known)).toEqual([20, 20]);
});

test("CCA of three blocks' matched features does not repeat their mean profile", async () => {
  const three = mapBlocks(planted({ blocks: 3 }).inputs, (block) =>
    mapValues(block, (x, i) => x + 100 * Math.sin(i)),
  );
  const { blocks } = await analyze(cca, three, {
    match: "features",
    components: 3,
    permutations: 0,
  });
  for (const { scores } of Object.values(blocks))
    expectClose(scores.transposedTimes(scores), Matrix.identity(3), 1e-6);
});

test("the union takes only the enriched components", async () => {
  // Ten features are known. The components' leading ten hold 6, 4 others, and 1 of them.
  const leading = (rows) =>
    range(1000).map((i) => (rows.includes(i) ? 20 - rows.indexOf(i) : 1 / (i + 1) ** 0.1 - 1.01));
  const filler = (count, from) => range(count).map((i) => from + i);
  const fit = fitOf({
    a: [
      [...filler(6, 0), ...filler(4, 100)],
      [...filler(7, 200), 5, 6, 7].reverse(),
      [9, ...filler(9, 300)],
    ].map(leading),
  });
  const { known, best, curve } = await recoveryOf(fit, IdList.of([...ids("f", 10), "absent"]), {
    known: 10,
    sources: false,
  });
  expect([known, best, curve.length]).toEqual([10, { component: "C1", block: "a" }, 10]);
  expect(curve[9]).toEqual({
    selected: 10,
    max: 0.6,
    union: 0.8,
    maxNormalized: 0.6,
    unionNormalized: 8 / 19,
  });
  expect(curve[1]).toMatchObject({ selected: 2, max: 0.2, maxNormalized: 1 });
});

describeWithShared("a comparison on the smoking data", () => {
  test("writes the reference counts to sensitivity.tsv", () => {
    const [out, data] = [scratch()("out"), (file) => shared("data/smoking", file)];
    const blocks = ["buccal", "blood"].map((name) => `${name}=${data(`${name}.tsv.gz`)}`);
    const run = (...flags) => {
      expect(
        cli(
          "compare",
          ...blocks,
          "--truth",
          data("smoking-cpgs.txt"),
          "--out",
          out,
          "--force",
          "--rank-rule",
          "paper",
          ...flags,
        ).status,
      ).toBe(0);
      return rowsOf(join(out, "sensitivity.tsv"));
    };
    const most = (method, fields) =>
      Math.max(
        ...fields.flatMap((field) =>
          readJson(shared(`expected/${method}-smoking.json`)).smokingCpgsInTop62[field].flat(),
        ),
      ) / 62;
    const [header, ...rows] = run();
    expect([header, rows.map(([method]) => method)]).toEqual([["method", "max", "union"], EIGHT]);
    expect(rows.slice(0, 3).map(([, max]) => Number(max))).toEqual([
      45 / 62,
      most("twfobi", ["buccal", "blood"]),
      most("twjade", ["buccal", "blood"]),
    ]);
    expect(
      run("--sources", "--methods", "tWFOBI,twjade")
        .slice(1)
        .map(([, max]) => Number(max)),
    ).toEqual([most("twfobi", ["sources"]), most("twjade", ["sources"])]);
  });
});

describeWithBrowser("a comparison's report", () => {
  test("draws every figure", async () => {
    const {
      blocks,
      truth: [joint],
    } = await simulate({ noise: 1.5, features: 400, samples: 50 });
    const path = scratch();
    const dataset = await openDataset(blocks);
    const comparison = await compare(dataset, {
      truth: joint.blocks.a.features,
      resamples: 2,
      background: 200,
    });
    dataset.close();
    await saveComparison(comparison, path("out"));
    const curves = ["max", "union", "max-normalized", "union-normalized", "resampled"].map(
      (name) => `sensitivity-${name}`,
    );
    expect(await drawAll(await openPage(path("out/report.html")))).toEqual([
      "agreement",
      ...curves,
      "time",
    ]);
  });
});
