/* tWFOBI far above the usual size, each run beside one at the usual size and a measure of dgemm. */

import { filesOf, generated, genome, type Input, tissues } from "./cases.js";
import { median, timeLibrary } from "./timing.js";

interface Case {
  readonly input: Input;
  readonly samples: number;
  readonly features: number;
  readonly mostRuns: number;
}

const [BLOCKS, SOURCES] = [2, 26];

export const scaleCases: Readonly<Record<string, Case>> = {
  "tenfold-fobi": {
    input: tissues(BLOCKS, 152, 4_472_590, SOURCES),
    samples: 152,
    features: 4_472_590,
    mostRuns: 9,
  },
  "biobank-fobi": {
    input: generated(
      "2 × 2,000 × 865,000, float32",
      "make_inputs",
      "ewas32",
      BLOCKS,
      2000,
      865_000,
      SOURCES,
    ),
    samples: 2000,
    features: 865_000,
    mostRuns: 3,
  },
};

export const scaleHeader: readonly string[] = [
  "Case",
  "Shape",
  "Components",
  "Runs",
  "Library, s",
  "The usual size, s",
  "Ratio",
  "Peak MB",
  "GFLOP/s",
  "dgemm",
  "Share",
];

export async function measureScale(
  name: string,
  runs: number,
  dgemmRate: () => Promise<number>,
): Promise<string[]> {
  const { input, samples, features, mostRuns } = scaleCases[name];
  const [files, usualFiles] = [await filesOf(input), await filesOf(genome)];
  const call = { method: "tica", options: { algorithm: "fobi" } };
  // These warm the page cache.
  const { components } = timeLibrary(call, files);
  timeLibrary(call, usualFiles);
  const turns = [];
  for (let run = 0; run < Math.min(runs, mostRuns); run++)
    turns.push({
      usual: timeLibrary(call, usualFiles),
      rate: await dgemmRate(),
      large: timeLibrary(call, files),
    });

  const seconds = median(turns.map(({ large }) => large.seconds));
  const usual = median(turns.map(({ usual }) => usual.seconds));
  const dgemm = median(turns.map(({ rate }) => rate));
  // Only the two passes count: half of each Gram matrix, and the projection.
  const rate = (BLOCKS * features * (samples ** 2 + 2 * samples * components)) / seconds / 1e9;
  return [
    name,
    input.shape,
    `${components}`,
    `${turns.length}`,
    seconds.toFixed(2),
    usual.toFixed(3),
    `${(seconds / usual).toFixed(1)}×`,
    Math.max(...turns.map(({ large }) => large.megabytes ?? 0)).toFixed(0),
    rate.toFixed(0),
    dgemm.toFixed(0),
    `${((100 * rate) / dgemm).toFixed(0)}%`,
  ];
}
