/* What JIVE, PARAFAC, iCluster and CCA must do like any other method. */

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  cca,
  icluster,
  jive,
  loadResult,
  openDataset,
  parafac,
  predict,
  saveResult,
} from "../../lib/index.js";
import { cellsOf, cli, scratch, tableText, write, writeNpy } from "../support/files.js";
import {
  analyze,
  clustered,
  expectClose,
  expectSameFit,
  mapBlocks,
  mapValues,
  pick,
  range,
  shuffled,
  sparse,
  trilinear,
} from "../support/matrices.js";

const cohort = clustered({ sizes: [16, 12, 8], features: [1300, 150, 150] }).inputs;
const { b1, b2, b3 } = cohort;
const tensor = trilinear({ blocks: 3, features: 1300, samples: 36, rank: 2 }).inputs;

const CASES = [
  ["jive", jive, cohort, {}],
  ["parafac", parafac, tensor, { components: 2 }],
  ["icluster", icluster, cohort, {}],
  ["icluster", icluster, cohort, { clustering: "kmeans" }],
  ["cca", cca, { b1, b2 }, {}],
  ["cca", cca, { b1, b2 }, { penalty: "auto" }],
  ["cca", cca, cohort, { penalty: 0.4, components: 2 }],
  [
    "cca",
    cca,
    { b2, b3: { ...b3, featureIds: b2.featureIds } },
    { match: "features", penalty: "auto", components: 2 },
  ],
].map(([name, method, inputs, options]) => ({
  name,
  method,
  inputs,
  options,
  title: `${name} ${JSON.stringify(options)}`,
}));

describe.each(CASES)("$title", ({ name, method, inputs, options }) => {
  const decompose = (blocks = inputs, extra = {}) =>
    analyze(method, blocks, { ...options, ...extra });
  const numbers = ({ scores, blocks, details }) => [
    scores,
    Object.values(blocks).map(({ loadings }) => loadings),
    details,
  ];

  test("files and thread counts give the same bits, and the recorded options the same fit", async () => {
    const path = scratch();
    const fit = await decompose();
    const files = mapBlocks(inputs, (block, own) => writeNpy(path(`${own}.npy`), block));
    expect(numbers(await decompose(files, { threads: 3 }))).toEqual(
      numbers(await decompose(inputs, { threads: 1 })),
    );
    expectSameFit(await analyze(method, inputs, fit.options), fit, 1e-9);
    expect(JSON.parse(JSON.stringify(fit.details))).toEqual(fit.details);
    expect(fit.convergence.converged).toBe(true);
  });

  test("the order of rows and columns, an offset and sparse storage change nothing", async () => {
    const fit = await decompose();
    const mixed = mapBlocks(inputs, (block, _, t) =>
      pick(block, shuffled(block.values.length, t + 1), shuffled(36, t + 9)),
    );
    const other = await decompose(mixed);
    expectSameFit(other, fit, 1e-6);
    expect(other.details.significance?.pValues).toEqual(fit.details.significance?.pValues);
    const labels = ({ sampleIds, clustering }) =>
      Object.fromEntries(sampleIds.map((id, j) => [id, clustering?.labels[j]]));
    expect(labels(other)).toEqual(labels(fit));
    expectSameFit(
      await decompose(mapBlocks(inputs, (block) => mapValues(block, (x) => x + 1e5))),
      fit,
      1e-6,
    );
    expectSameFit(await decompose(mapBlocks(inputs, (block) => sparse(block))), fit, 1e-6);
  });

  test("a missing value counts as its feature's mean, and a constant feature as nothing", async () => {
    const [first] = Object.keys(inputs);
    const row = inputs[first].values[0];
    const mean = row.slice(1).reduce((a, b) => a + b) / (row.length - 1);
    const altered = (value) => ({
      ...inputs,
      [first]: mapValues(inputs[first], (x, i, j) => (i === 1 ? 7 : i + j === 0 ? value : x)),
    });
    const fit = await decompose(altered(Number.NaN));
    // PARAFAC fills it from its model.
    if (name !== "parafac") expectSameFit(fit, await decompose(altered(mean)), 1e-6);
    expect(fit.blocks[first].loadings.data.every(Number.isFinite)).toBe(true);
  });

  test("each stage runs from 0 to 1, and an abort in any of them rejects", async () => {
    const events = [];
    await decompose(inputs, { onProgress: (event) => events.push(event) });
    for (const target of new Set(events.map(({ stage }) => stage))) {
      const fractions = events
        .filter(({ stage }) => stage === target)
        .map(({ fraction }) => fraction);
      expect(fractions, target).toEqual(fractions.toSorted((a, b) => a - b));
      expect([target, fractions[0], fractions.at(-1)]).toEqual([target, 0, 1]);
      const controller = new AbortController();
      const onProgress = ({ stage }) => stage === target && controller.abort("enough");
      await expect(decompose(inputs, { onProgress, signal: controller.signal })).rejects.toBe(
        "enough",
      );
    }
  });

  test("the command saves what the library finds, and it loads whole", async () => {
    const path = scratch();
    const files = mapBlocks(inputs, (block, own) =>
      write(path(`${own}.tsv`), tableText(cellsOf(block))),
    );
    const flags = Object.entries(options).flatMap(([option, value]) => [`--${option}`, `${value}`]);
    const command = [
      name,
      ...Object.entries(files).map((pair) => pair.join("=")),
      ...flags,
      "--out",
      path("out"),
    ];
    expect(cli(...command)).toMatchObject({ status: 0, stderr: "" });
    expect(cli(...command, "--force").status).toBe(0);
    expect(await loadResult(path("out"))).toEqual(await decompose(files));
    expect(readFileSync(path("out", "top-features.tsv"), "utf8")).not.toMatch(/\t0$/m);
  });

  test("a saved fit scores its own samples as it did, a few at a time", async () => {
    const path = scratch();
    const fit = await decompose();
    await saveResult(fit, path("fit"));
    const columns = [30, 2, 17];
    const dataset = await openDataset(
      mapBlocks(inputs, (block) => pick(block, range(block.values.length), columns)),
    );
    const predicted = predict(path("fit"), dataset);
    if (options.match === "features")
      return expect(predicted).rejects.toMatchObject({ code: "NO_PREDICTOR" });
    const { scores, clustering } = await predicted;
    expectClose(scores, fit.scores.pickRows(columns), name === "icluster" ? 1e-3 : 1e-6);
    expect(clustering?.labels).toEqual(
      fit.clustering && columns.map((j) => fit.clustering.labels[j]),
    );
  });
});

test.each([
  [jive, { b1 }, {}, "TOO_FEW_BLOCKS"],
  [parafac, { b1 }, {}, "TOO_FEW_BLOCKS"],
  [cca, { b1 }, {}, "TOO_FEW_BLOCKS"],
  [jive, cohort, { components: 20, individual: 6 }, "RANK_EXCEEDED"],
  [jive, cohort, { components: 0, individual: 0 }, "NO_COMPONENTS"],
  [jive, cohort, { individual: { b4: 1 } }, "INVALID_OPTION"],
  [parafac, tensor, { components: 106 }, "RANK_EXCEEDED"],
  [parafac, cohort, {}, "NO_COMMON_FEATURES"],
  [icluster, cohort, { clusters: 37 }, "RANK_EXCEEDED"],
  [icluster, cohort, { clusters: 3, components: 3, clustering: "kmeans" }, "INVALID_OPTION"],
  [icluster, cohort, { lambda: { b1: 0.1 } }, "INVALID_OPTION"],
  [icluster, cohort, { lambda: 100 }, "NO_COMPONENTS"],
  [cca, cohort, { components: 36 }, "RANK_EXCEEDED"],
  [cca, cohort, { penalty: 0 }, "INVALID_OPTION"],
  [cca, { b1, b2: mapValues(b2, () => 1) }, {}, "NO_VARIANCE"],
])("refusal %#", async (method, inputs, options, code) => {
  await expect(analyze(method, inputs, options)).rejects.toMatchObject({
    code,
    name: "InputError",
  });
});

test("flags take a value for each block, a list, and a negation", () => {
  const path = scratch();
  const blocks = Object.entries({ b2, b3 }).map(
    ([name, block]) => `${name}=${writeNpy(path(`${name}.npy`), block)}`,
  );
  const run = (...args) =>
    JSON.parse(cli(...args, ...blocks, "--out", path(args[0]), "--json").stdout);
  expect(run("jive", "--individual", "b2=2,b3=0", "--no-orthogonal").options).toMatchObject({
    individual: { b2: 2, b3: 0 },
    orthogonal: false,
  });
  expect(run("icluster", "--clusters", "3,4", "--lambda", "0.01,0.02").details.grid).toHaveLength(
    4,
  );
  expect(readFileSync(path("icluster", "clusters.tsv"), "utf8")).toMatch(
    /^sample\tcluster\ns1\t1\n/,
  );
  expect(cli("predict", path("icluster"), ...blocks, "--out", path("new")).status).toBe(0);
  expect(readFileSync(path("new", "clusters.tsv"), "utf8")).toBe(
    readFileSync(path("icluster", "clusters.tsv"), "utf8"),
  );
});
