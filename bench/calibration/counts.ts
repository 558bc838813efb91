/* The count of components, and the tensor methods and PARAFAC, which rest on it. */

import { Matrix, parafac, rmt, tica } from "tensomics";
import type { Draws } from "./draws.js";
import { NOISES, type Noise, noiseFor, planted, sparseLoadings, strengthsOf } from "./noise.js";
import {
  type Case,
  ONE_THREAD,
  recovers,
  type Scenario,
  unlessNoise,
  type Verdicts,
  withBlocks,
} from "./scenario.js";

const SIZES = [
  { samples: 12, features: 20_000, runs: 100, quickRuns: 3 },
  { samples: 20, features: 5000, runs: 100 },
  { samples: 40, features: 5000, runs: 100, quickRuns: 8 },
  { samples: 150, features: 5000, runs: 100, quickRuns: 1 },
  { samples: 500, features: 10_000, runs: 40 },
  { samples: 2000, features: 30_000, runs: 10 },
];

function countIs(block: Matrix, truth: number): Promise<Verdicts> {
  return withBlocks([block], async (dataset) => [
    (await rmt(dataset, ONE_THREAD)).dimension === truth,
    (await rmt(dataset, { rankRule: "paper", ...ONE_THREAD })).dimension === truth,
  ]);
}

function onlyNoise([kind, noise]: [string, Noise]): Scenario {
  const cases = SIZES.map(
    ({ samples, features, ...runs }): Case => ({
      name: `${samples} samples`,
      ...runs,
      trial: (draws) => countIs(noise.draw(draws, features, samples), 0),
    }),
  );
  return { method: "rmt", data: `${kind} noise`, answer: "No component", goal: 0.95, cases };
}

/** Half of the runs have the most sources, and half have all of them at the least strength. */
function withSources([kind, noise]: [string, Noise]): Scenario {
  const cases = SIZES.filter(({ samples }) => samples >= 40).map(
    ({ samples, features, ...runs }): Case => ({
      name: `${samples} samples`,
      ...runs,
      async trial(draws, run) {
        const count = Math.ceil(Math.floor(samples / 4) * (run % 2 ? draws.uniform() : 1));
        const strengths = strengthsOf(count, 5, run % 4 < 2 ? 100 : 5);
        const scores = await draws.uncorrelated(samples, count);
        return countIs(planted(draws, noise, features, scores, strengths), count);
      },
    }),
  );
  return {
    method: "rmt",
    data: `${kind} noise, with sources`,
    answer: "Their number",
    goal: 0.9,
    cases,
  };
}

function mutations(features: number, samples: number, rate: number): Case {
  return {
    name: `${features} genes × ${samples} samples`,
    runs: 100,
    quickRuns: 5,
    trial: (draws) =>
      countIs(
        Matrix.build(features, samples, () => +(draws.uniform() < rate)),
        0,
      ),
  };
}

const PAPERS_TICA = { algorithm: "fobi", normalize: "none", rankRule: "paper" } as const;

/** Four sparse sources in two tissues, of which the last two are each in one tissue alone. */
function tissues(name: string, spoil: (block: Matrix, draws: Draws) => void): Case {
  const [features, samples] = [4000, 60];
  return {
    name,
    runs: 100,
    quickRuns: 4,
    async trial(draws) {
      const scores = await draws.uncorrelated(samples, 4);
      const blocks = [
        [100, 30, 30, 0],
        [100, 30, 0, 30],
      ].map((strengths) => {
        const loadings = sparseLoadings(draws, features, 4, 0.1);
        const block = planted(draws, NOISES["Beta-like"], features, scores, strengths, loadings);
        spoil(block, draws);
        return block;
      });
      return withBlocks(blocks, async (dataset) => {
        const isRight = async (options: object): Promise<boolean> => {
          const fit = await unlessNoise(tica(dataset, { ...options, ...ONE_THREAD }));
          return fit?.scores.columns === 4 && recovers(fit.scores, scores, 0.9);
        };
        return [await isRight({}), await isRight(PAPERS_TICA).catch(() => false)];
      });
    },
  };
}

/** Adds noise to the first sample, until it has about this many times each feature's spread. */
function noisySample(times: number): (block: Matrix, draws: Draws) => void {
  return (block, draws) => {
    for (let i = 0; i < block.rows; i++) {
      const row = block.row(i);
      const spread = (Math.max(...row) - Math.min(...row)) / 4.6;
      row[0] += times * spread * draws.normal();
    }
  };
}

function trilinear(blocks: number): Case {
  const [features, samples, rank] = [500, 40, 3];
  return {
    name: `${blocks} blocks`,
    runs: 60,
    quickRuns: 2,
    async trial(draws, run) {
      const scores = await draws.uncorrelated(samples, rank);
      const loadings = draws.normals(features, rank);
      const inputs = draws.list(blocks).map(() => {
        const strengths = draws.list(rank, () => 20 + 180 * draws.uniform());
        const noise = run % 2 ? NOISES["Heavy-tailed"] : NOISES["Locally correlated"];
        return planted(draws, noise, features, scores, strengths, loadings);
      });
      return withBlocks(inputs, async (dataset) => {
        const isRight = async (options: object): Promise<boolean> => {
          const fit = await unlessNoise(parafac(dataset, { ...options, ...ONE_THREAD }));
          const isSound = fit?.convergence.converged && fit.details.degenerate.length === 0;
          return Boolean(isSound) && fit?.scores.columns === rank;
        };
        return [await isRight({}), await isRight({ rankRule: "paper" })];
      });
    },
  };
}

export const counts: readonly Scenario[] = [
  ...Object.entries(NOISES).map(onlyNoise),
  {
    method: "rmt",
    data: "Rare mutations, with many samples that have none",
    answer: "No component",
    goal: 0.95,
    cases: [
      mutations(10, 100, 0.05),
      mutations(30, 200, 0.02),
      mutations(70, 200, 0.01),
      mutations(500, 60, 0.002),
    ],
  },
  ...Object.entries(NOISES).map(withSources),
  {
    method: "tica",
    data: "Two tissues of noise",
    answer: "No component",
    goal: 0.95,
    cases: [
      {
        name: "60 samples",
        runs: 300,
        quickRuns: 6,
        trial: (draws, run) =>
          withBlocks(
            [0, 1].map(() => noiseFor(run).draw(draws, 3000, 60)),
            async (dataset) => [
              !(await unlessNoise(tica(dataset, ONE_THREAD))),
              !(await unlessNoise(tica(dataset, { ...PAPERS_TICA, ...ONE_THREAD }))),
            ],
          ),
      },
    ],
  },
  {
    method: "tica",
    data: "Two tissues with four sources",
    answer: "Four components, each at r ≥ 0.9",
    goal: 0.9,
    cases: [
      tissues("clean", () => {}),
      tissues("a sample 5 times as noisy", noisySample(5)),
      tissues("a sample 10 times as noisy", noisySample(10)),
      tissues("a cell of 10¹²", (block, draws) =>
        block.data.set([1e12], Math.floor(draws.uniform() * block.data.length)),
      ),
    ],
  },
  {
    method: "parafac",
    data: "Three components in 2 to 8 blocks",
    answer: "A sound fit of rank 3",
    goal: 0.9,
    cases: [2, 4, 8].map(trilinear),
  },
];
