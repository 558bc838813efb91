/* What is claimed after batches are regressed out, on raw counts, and with many samples. */

import { associate, cca, type Dataset, jive, Matrix, rmt, tica, tpca } from "tensomics";
import type { Draws } from "./draws.js";
import { NOISES, noiseFor, planted, strengthsOf } from "./noise.js";
import {
  type Case,
  ONE_THREAD,
  recovers,
  type Scenario,
  unlessNoise,
  type Verdicts,
  withBlocks,
  withSheet,
} from "./scenario.js";

type Judge = (dataset: Dataset, options: object, truth: Matrix) => Promise<boolean>;

interface Study {
  readonly samples: number;
  readonly features: number;
  /** The strengths of the sources that both blocks have, and of those that each has alone. */
  readonly shared: readonly number[];
  readonly own: readonly number[];
}

function blocksOf(
  { samples, features, shared, own }: Study,
  draws: Draws,
  noise: (typeof NOISES)["Gaussian"],
): { blocks: Matrix[]; truth: Matrix } {
  const truth = draws.normals(samples, shared.length);
  const blocks = [0, 1].map(() => {
    const scores = Matrix.fromBlocks([[truth, draws.normals(samples, own.length)]]);
    return planted(draws, noise, features, scores, [...shared, ...own]);
  });
  return { blocks, truth };
}

/** Plates and an age move every feature by about its own spread. The trait is noise that leans to some plates. */
function batched(
  perPlate: number,
  sources: Pick<Study, "shared" | "own">,
  judge: Judge,
  protect?: string[],
): Case {
  const [samples, features] = [72, 2000];
  return {
    name: `plates of ${perPlate}${protect ? ", with a trait protected" : ""}`,
    runs: 120,
    quickRuns: 2,
    trial(draws, run) {
      const { blocks, truth } = blocksOf({ samples, features, ...sources }, draws, noiseFor(run));
      const plates = draws.list(samples, (j) => Math.floor(j / perPlate));
      const age = draws.list(samples);
      const design = Matrix.build(1 + samples / perPlate, samples, (k, j) =>
        k === 0 ? age[j] : +(plates[j] === k - 1),
      );
      for (const block of blocks) block.addProduct(draws.normals(features, design.rows), design);
      const columns = {
        plate: plates.map((plate) => `p${plate}`),
        age,
        trait: plates.map((plate) => draws.normal() + (plate % 2)),
      };
      const options = { adjust: ["plate", "age"], protect, seed: run, ...ONE_THREAD };
      return withSheet(
        blocks,
        columns,
        async (dataset): Promise<Verdicts> => [await judge(dataset, options, truth)],
      );
    },
  };
}

function many(
  features: number,
  samples: number,
  sources: Pick<Study, "shared" | "own">,
  judge: Judge,
): Case {
  // Among so many samples, correlated neighbours are sources of their own.
  const kinds = Object.values(NOISES).filter(({ redundancy }) => redundancy === 1);
  return {
    name: `2 × ${features} features × ${samples} samples`,
    runs: features > 1000 ? 10 : 100,
    quickRuns: features > 20 ? 0 : 3,
    trial(draws, run) {
      const { blocks, truth } = blocksOf(
        { samples, features, ...sources },
        draws,
        kinds[run % kinds.length],
      );
      return withBlocks(blocks, async (dataset) => [
        await judge(dataset, { seed: run, ...ONE_THREAD }, truth),
      ]);
    },
  };
}

const counted: Judge = async (dataset, options, truth) =>
  (await rmt(dataset, { ...options, seed: undefined } as object)).dimension === truth.columns;
const jointRank: Judge = async (dataset, options, truth) =>
  ((await unlessNoise(jive(dataset, options)))?.options.components ?? 0) === truth.columns;
const canonicalPairs: Judge = async (dataset, options, truth) =>
  (await cca(dataset, options)).details.significance?.significant.filter(Boolean).length ===
  truth.columns;
const noTrait: Judge = async (dataset, options) => {
  const { rows } = await associate(await tpca(dataset, options), ONE_THREAD);
  return rows.length > 0 && rows.every(({ qValue }) => qValue > 0.05);
};

/** Genes of unequal expression in libraries of unequal depth. A tenth of them differ between two groups, if `effect` is not 0. */
function libraries(name: string, level: number, effect: number): Case {
  const [features, samples] = [2000, 80];
  return {
    name,
    runs: 100,
    quickRuns: 2,
    trial(draws) {
      const [rates, depths] = [draws.list(features), draws.list(samples)];
      const group = Matrix.build(samples, 1, (j) => j % 2);
      const [dispersion, poisson] = [draws.gamma(10), draws.poisson()];
      const logMean = (i: number, j: number): number =>
        level +
        1.3 * rates[i] +
        0.5 * depths[j] +
        (i % 10 ? 0 : effect * (i % 20 ? 1 : -1) * (j % 2));
      const block = Matrix.build(features, samples, (i, j) =>
        poisson(Math.exp(logMean(i, j)) * dispersion()),
      );
      return withBlocks([block], async (dataset) => {
        const fit = await unlessNoise(tica(dataset, ONE_THREAD));
        return [effect === 0 ? !fit : fit !== undefined && recovers(fit.scores, group, 0.9)];
      });
    },
  };
}

const NOTHING = { shared: [], own: [] };
const UNRELATED = { shared: [], own: [100, 30] };
const SHARED = { shared: strengthsOf(3, 40, 150), own: [] };

function rowsFor(
  data: string,
  casesOf: (sources: Pick<Study, "shared" | "own">, judge: Judge) => Case[],
): Scenario[] {
  return [
    {
      method: "rmt",
      answer: "No component in noise",
      goal: 0.95,
      cases: casesOf(NOTHING, counted),
    },
    { method: "rmt", answer: "The number of sources", goal: 0.9, cases: casesOf(SHARED, counted) },
    {
      method: "jive",
      answer: "Nothing joint in unrelated blocks",
      goal: 0.92,
      cases: casesOf(UNRELATED, jointRank),
    },
    { method: "jive", answer: "The joint rank", goal: 0.9, cases: casesOf(SHARED, jointRank) },
    {
      method: "cca",
      answer: "No pair in noise",
      goal: 0.92,
      cases: casesOf(NOTHING, canonicalPairs),
    },
    {
      method: "cca",
      answer: "No pair in unrelated blocks",
      goal: 0.92,
      cases: casesOf(UNRELATED, canonicalPairs),
    },
    {
      method: "cca",
      answer: "The shared pairs",
      // CCA does not weight samples. Under one kind of noise, the noisiest outranks the weakest source.
      goal: 0.8,
      cases: casesOf(SHARED, canonicalPairs),
    },
  ].map((row) => ({ ...row, data }));
}

export const preparing: readonly Scenario[] = [
  ...rowsFor("Adjusted for plates and age", (sources, judge) => [
    batched(12, sources, judge),
    batched(4, sources, judge),
    batched(12, sources, judge, ["trait"]),
  ]),
  {
    method: "phenotypes",
    data: "Adjusted for plates and age",
    answer: "No finding",
    goal: 0.92,
    cases: [12, 4].map((perPlate) => batched(perPlate, SHARED, noTrait)),
  },
  ...rowsFor("Many samples", (sources, judge) => [
    many(20, 1500, sources, judge),
    many(200, 5000, sources, judge),
    many(1600, 4000, sources, judge),
  ]),
  {
    method: "tica",
    data: "Raw counts of unequal depth",
    answer: "No component",
    goal: 0.95,
    cases: [
      libraries("filtered bulk", 6, 0),
      libraries("bulk", 4, 0),
      libraries("single cells", -1.5, 0),
    ],
  },
  {
    method: "tica",
    data: "Raw counts of unequal depth",
    answer: "The groups, at r ≥ 0.9",
    goal: 0.9,
    cases: [libraries("bulk", 4, 0.7), libraries("single cells", -1.5, 2)],
  },
];
