import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mcia, predict, writeReport } from "../../lib/index.js";
import { dsyevd, Matrix } from "../../lib/linalg.js";
import { describeWithShared, readJson, root, scratch, shared } from "../support/files.js";
import {
  aligned,
  alignment,
  analyze,
  expectColumnsClose,
  mapBlocks,
  pick,
  range,
  shuffled,
  sparse,
  total,
  transpose,
} from "../support/matrices.js";
import { read } from "../support/read.js";

const NORMALIZE = {
  colprofile: "colprofile",
  standardized: "standardize",
  centered_only: "center",
};
const SCALING = {
  unit_var: "unit-variance",
  num_cols: "feature-count",
  largest_sv: "largest-singular-value",
  none: "none",
};
const SOLVERS = ["auto", "krylov", "nipals"];

const optionsOf = (run) => ({
  components: run.eigenvalues.length,
  normalize: NORMALIZE[run.columns],
  blockScaling: SCALING[run.blocks],
  deflation: run.deflation,
});
const labelled = (runs) =>
  runs.map((run) => [`${run.columns}, ${run.blocks}, ${run.deflation}`, run]);

function expectRun(fit, run) {
  expect(fit.convergence.converged).toBe(true);
  for (const [k, value] of run.eigenvalues.entries()) {
    expect(Math.abs(fit.details.eigenvalues[k] / value - 1)).toBeLessThan(1e-6);
  }
  const signs = alignment(fit.scores, run.globalScores);
  expectColumnsClose(aligned(fit.scores, signs), run.globalScores, 1e-4);
  expectColumnsClose(Object.values(fit.details.blockWeights), run.blockWeights, 1e-4);
  for (const [name, scores] of Object.entries(run.blockScores ?? {})) {
    const block = fit.blocks[name];
    expectColumnsClose(aligned(block.scores, signs), scores, 1e-4);
    const loadings = aligned(block.loadings.rowRange(0, 5), signs);
    expectColumnsClose(loadings, run.blockLoadingsOfFirst5Features[name], 1e-4);
    expect(fit.details.blockVariances[name] / run.blockVariances[name]).toBeCloseTo(1, 6);
  }
}

describe("synthetic blocks match nipalsMCIA", () => {
  const { input, runs } = readJson(join(root, "test/fixtures/mcia-toy.json"));
  const compressed = mapBlocks(input, (values) => sparse({ values }));

  test.each(labelled(runs))("%s", async (_, run) => {
    for (const solver of SOLVERS) {
      for (const blocks of [input, compressed]) {
        expectRun(await analyze(mcia, blocks, { ...optionsOf(run), solver }), run);
      }
    }
  });
});

describeWithShared("NCI-60", () => {
  let loaded: Promise<object>;
  const nci60 = () => {
    const names = ["mrna", "mirna", "prot"];
    loaded ??= Promise.all(
      names.map(async (name) => [name, await read(shared(`data/nci60/${name}.tsv.gz`))]),
    ).then(Object.fromEntries);
    return loaded;
  };

  test.each(SOLVERS)("matches nipalsMCIA in every run, with solver %s", async (solver) => {
    const { runs, samples } = readJson(shared("expected/mcia-nci60.json"));
    expect(runs).toHaveLength(22);
    for (const run of runs) {
      const fit = await analyze(mcia, await nci60(), { ...optionsOf(run), solver });
      expect(fit.sampleIds).toEqual(samples);
      expectRun(fit, run);
    }
  });

  test.each(["block", "global"])(
    "standardised and unscaled, with %s deflation, matches dense algebra",
    async (deflation) => {
      const inputs = await nci60();
      let blocks = Object.values(inputs).map(({ values }) =>
        Matrix.fromRows(
          values.map((row) => {
            const centered = row.map((x) => x - total(row) / row.length);
            const spread = Math.sqrt(total(centered.map((x) => x * x)) / (row.length - 1));
            return centered.map((x) => x / spread);
          }),
        ),
      );
      const [scores, eigenvalues] = [[], []];
      for (const _ of range(10)) {
        const { values, vectors } = await dsyevd(
          Matrix.sum(blocks.map((x) => x.transposed().times(x))),
        );
        const u = vectors.pickColumns([0]);
        scores.push(u.scaled(Math.sqrt(values[0])).data);
        eigenvalues.push(values[0] / 20);
        blocks = blocks.map((x) => {
          const a = x.times(u);
          const along =
            deflation === "global"
              ? u.transposed()
              : a
                  .transposed()
                  .times(x)
                  .scaled(1 / total(a.data.map((y) => y * y)));
          return Matrix.sum([x, a.times(along).scaled(-1)]);
        });
      }
      const expected = Matrix.fromRows(scores).transposed();
      for (const solver of SOLVERS) {
        const options = { normalize: "standardize", blockScaling: "none", deflation, solver };
        const fit = await analyze(mcia, inputs, options);
        expectColumnsClose([fit.details.eigenvalues], [eigenvalues], 1e-6);
        expectColumnsClose(
          aligned(fit.scores, alignment(fit.scores, expected)),
          expected,
          solver === "nipals" ? 1e-4 : 1e-9,
        );
      }
    },
  );

  test("lines held out of training land nearest their own cancer type", async () => {
    const inputs = await nci60();
    const types = inputs.mrna.sampleIds.map((id) => id.split(".")[0]);
    const subset = (columns) =>
      mapBlocks(inputs, (block) => pick(block, range(block.values.length), columns));
    let hits = 0;
    for (const seed of range(20)) {
      // Two lines of each of the three types: 6 of 21.
      const order = shuffled(21, seed);
      const groups = [...new Set(types)].map((type) => order.filter((j) => types[j] === type));
      const [heldOut, training] = [
        groups.flatMap((own) => own.slice(0, 2)),
        groups.flatMap((own) => own.slice(2)),
      ];
      const fit = await analyze(mcia, subset(training));
      const { scores } = await analyze((dataset) => predict(fit, dataset), subset(heldOut));
      const centers = groups.map((own) =>
        transpose(own.slice(2).map((j) => [...fit.scores.row(training.indexOf(j))])).map(
          (x) => total(x) / x.length,
        ),
      );
      for (const [i, point] of scores.toRows().entries()) {
        const distances = centers.map((center) =>
          Math.hypot(...center.map((x, k) => x - point[k])),
        );
        if (groups[distances.indexOf(Math.min(...distances))].includes(heldOut[i])) hits++;
      }
    }
    // Chance would give 40 of the 120.
    expect(hits).toBeGreaterThan(100);
  });

  test("the report opens with the three cancer types apart", async () => {
    const fit = await analyze(mcia, await nci60());
    const samples = shared("data/nci60/samples.tsv");
    const { findings } = await writeReport(fit, scratch()("report.html"), { samples });
    expect(findings[0].text).toMatch(/^Factor1 differs by cancer/);
    expect(findings).toContainEqual({
      text: expect.stringMatching(
        /^Along Factor1 and Factor2, CNS, Leukemia and Melanoma lie apart: 20 of 21/,
      ),
    });
  });
});
