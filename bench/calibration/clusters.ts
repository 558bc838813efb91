/* Whether `cluster` and iCluster claim clusters, and which. */

import { cluster, type Dataset, icluster, Matrix, tpca, type Warning } from "tensomics";
import type { Draws } from "./draws.js";
import { noiseFor, planted } from "./noise.js";
import {
  type Case,
  ONE_THREAD,
  type Scenario,
  unlessNoise,
  type Verdicts,
  withBlocks,
} from "./scenario.js";

const FEATURES = 1000;

/** Scores of variance 1 that vary only by degrees. */
const GRADIENTS: Readonly<Record<string, (draws: Draws) => number>> = {
  Gaussian: (draws) => draws.normal(),
  even: (draws) => Math.sqrt(12) * draws.uniform(),
  skewed: (draws) => -Math.log(draws.uniform()),
  "heavy-tailed": (draws) => draws.normal() / Math.sqrt(3 * draws.gamma(1.5)()),
};

/** The adjusted Rand index (Hubert and Arabie 1985). */
export function adjustedRand(a: readonly unknown[], b: readonly unknown[]): number {
  const pairs = (count: number): number => (count * (count - 1)) / 2;
  const together = (labels: readonly unknown[]): number =>
    [...new Set(labels)].reduce<number>(
      (total, label) => total + pairs(labels.filter((own) => own === label).length),
      0,
    );
  const [inA, inB, inBoth] = [a, b, a.map((label, i) => `${label} ${b[i]}`)].map(together);
  const chance = (inA * inB) / pairs(a.length);
  return (inBoth - chance) / ((inA + inB) / 2 - chance);
}

const claims = ({ warnings }: { warnings: readonly Warning[] }): boolean =>
  !warnings.some(({ code }) => code === "NO_CLUSTERS");

function study(
  draws: Draws,
  run: number,
  scores: Matrix,
  strengths: readonly number[],
  judge: (dataset: Dataset) => Promise<Verdicts>,
): Promise<Verdicts> {
  const blocks = [0, 1].map(() => planted(draws, noiseFor(run), FEATURES, scores, strengths));
  return withBlocks(blocks, judge);
}

function gradients(
  runs: number,
  judge: (dataset: Dataset, seed: number) => Promise<Verdicts>,
): Case[] {
  return Object.entries(GRADIENTS).map(([name, draw]) => ({
    name,
    runs,
    quickRuns: 1,
    trial(draws, run) {
      const samples = [30, 60, 100, 150, 80][run % 5];
      const strengths = [200, 60, 40, 20].slice(0, 1 + Math.floor(4 * draws.uniform()));
      const scores = Matrix.build(samples, strengths.length, () => draw(draws));
      return study(draws, run, scores, strengths, (dataset) => judge(dataset, run));
    },
  }));
}

/** Each cluster has a source of its own, 8 of that source's deviations from 0. The `gradient` is one more source, of that strength. */
function subtypes(
  sizes: readonly number[],
  gradient: number,
  judge: (dataset: Dataset, labels: readonly number[], seed: number) => Promise<Verdicts>,
): Case {
  const labels = sizes.flatMap((size, c) => Array<number>(size).fill(c));
  return {
    name: `${sizes.join(" + ")} samples${gradient > 0 ? ", and a stronger gradient" : ""}`,
    runs: 60,
    quickRuns: 1,
    trial(draws, run) {
      const scores = Matrix.build(labels.length, sizes.length + 1, (j, c) =>
        c < sizes.length ? 2 * (+(labels[j] === c) + draws.normal() / 8) : draws.normal(),
      );
      const strengths = [...sizes.map(() => 40), gradient];
      return study(draws, run, scores, strengths, (dataset) => judge(dataset, labels, run));
    },
  };
}

const SIZES = [
  [15, 15],
  [50, 30, 20],
  [40, 30, 20, 10],
];

export const clusters: readonly Scenario[] = [
  {
    method: "cluster",
    data: "Sources that vary by degrees",
    answer: "No evidence of clusters",
    goal: 0.92,
    cases: gradients(120, async (dataset, seed) => [
      !claims(await cluster(await tpca(dataset, ONE_THREAD), { seed, ...ONE_THREAD })),
    ]),
  },
  {
    method: "cluster",
    data: "Two to four clusters",
    answer: "Evidence, and a Rand index ≥ 0.9",
    goal: 0.9,
    cases: SIZES.map((sizes) =>
      subtypes(sizes, 0, async (dataset, labels, seed) => {
        const fit = await tpca(dataset, { components: sizes.length - 1, ...ONE_THREAD });
        const found = await cluster(fit, { clusters: sizes.length, seed, ...ONE_THREAD });
        const own = found.rows.map((row) => row.cluster);
        return [claims(found) && adjustedRand(own, labels) >= 0.9];
      }),
    ),
  },
  {
    method: "icluster",
    data: "Sources that vary by degrees",
    answer: "No evidence of clusters",
    goal: 0.92,
    cases: gradients(60, async (dataset, seed) => {
      const fit = await unlessNoise(icluster(dataset, { seed, ...ONE_THREAD }));
      return [!fit || !claims(fit)];
    }),
  },
  {
    method: "icluster",
    data: "Two to four clusters",
    answer: "Evidence, and a Rand index ≥ 0.9",
    goal: 0.9,
    cases: [0, 200].flatMap((gradient) =>
      SIZES.map((sizes) =>
        subtypes(sizes, gradient, async (dataset, labels, seed) => {
          const ours = await icluster(dataset, { seed, ...ONE_THREAD });
          const papers = await icluster(dataset, {
            clustering: "kmeans",
            rankRule: "paper",
            seed,
            ...ONE_THREAD,
          });
          const [a, b] = [ours, papers].map(
            (fit) => adjustedRand(fit.clustering.labels, labels) >= 0.9,
          );
          return [a && claims(ours), b];
        }),
      ),
    ),
  },
];
