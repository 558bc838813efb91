/* A row of the calibration: data whose truth is known, and what counts as the right answer. */

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BlockInput, type Dataset, Matrix, type OpenOptions, openDataset } from "tensomics";
import { Draws } from "./draws.js";

/** With the default options, and with the published ones where the row has them. A number is how much of a run was right. */
export type Verdicts = readonly [ours: boolean | number, published?: boolean | number];

export interface Case {
  readonly name: string;
  readonly runs: number;
  /** How many of them the tests make. */
  readonly quickRuns?: number;
  trial(draws: Draws, run: number): Promise<Verdicts>;
}

export interface Scenario {
  readonly method: string;
  readonly data: string;
  readonly answer: string;
  /** The least share of runs that must be right. */
  readonly goal: number;
  /** Whether that is a share of what the published settings get right. */
  readonly isRelative?: boolean;
  /** Whether every case must reach it by itself. */
  readonly isOfEachCase?: boolean;
  readonly cases: readonly Case[];
}

/** A test's level at a false discovery rate of 5%, and beside it its power. */
export function testRows(
  method: string,
  data: string,
  casesOf: (isPlanted: boolean, runs: number) => Case[],
): Scenario[] {
  return [
    { method, data, answer: "No finding", goal: 0.92, cases: casesOf(false, 600) },
    { method, data, answer: "The planted effect", goal: 0.7, cases: casesOf(true, 120) },
  ];
}

export function trialOf(
  scenario: Scenario,
  own: Case,
  run: number,
  seed: number,
): Promise<Verdicts> {
  const { method, data, answer } = scenario;
  return own.trial(new Draws([seed, method, data, answer, own.name, run].join()), run);
}

/** The runs share the cores among themselves. */
export const ONE_THREAD = { threads: 1 } as const;

/** Blocks are named a, b, and so on. */
export async function withBlocks<Result>(
  blocks: readonly (Matrix | BlockInput)[],
  use: (dataset: Dataset) => Promise<Result>,
  opening: OpenOptions = {},
): Promise<Result> {
  const named = blocks.map((block, t) => [
    String.fromCharCode(97 + t),
    block instanceof Matrix ? { values: block.data, shape: [block.rows, block.columns] } : block,
  ]);
  const dataset = await openDataset(Object.fromEntries(named), { ...opening, ...ONE_THREAD });
  return use(dataset).finally(() => dataset.close());
}

/** The same, with a sample sheet of these columns. */
export async function withSheet<Result>(
  blocks: readonly Matrix[],
  columns: Readonly<Record<string, readonly (string | number)[]>>,
  use: (dataset: Dataset, sheet: string) => Promise<Result>,
): Promise<Result> {
  const sampleIds = Array.from({ length: blocks[0].columns }, (_, j) => `s${j}`);
  const rows = sampleIds.map((id, j) => [id, ...Object.values(columns).map((own) => own[j])]);
  const folder = await mkdtemp(join(tmpdir(), "tensomics-calibration-"));
  const samples = join(folder, "samples.tsv");
  await writeFile(
    samples,
    [["sample", ...Object.keys(columns)], ...rows].map((row) => row.join("\t")).join("\n"),
  );
  const named = blocks.map(({ data, rows: features }) => ({
    values: data,
    shape: [features, sampleIds.length] as const,
    sampleIds,
    featureIds: Array.from({ length: features }, (_, i) => `f${i}`),
  }));
  return withBlocks(named, (dataset) => use(dataset, samples), { samples }).finally(() =>
    rm(folder, { recursive: true }),
  );
}

/** Undefined where the method says that there is only noise. */
export function unlessNoise<Fit>(fit: Promise<Fit>): Promise<Fit | undefined> {
  return fit.catch((error: { code?: string }) => {
    if (error.code !== "NO_COMPONENTS") throw error;
    return undefined;
  });
}

/** Whether each column of the truth correlates this well with some column of the scores. */
export function recovers(scores: Matrix, truth: Matrix, least: number): boolean {
  const unit = (matrix: Matrix): Matrix => {
    const means = Matrix.build(1, matrix.rows, () => 1 / matrix.rows).times(matrix);
    const centred = matrix.map((x, _, k) => x - means.get(0, k));
    return centred.scaleColumns(centred.columnSquares().map((squares) => squares ** -0.5));
  };
  return unit(scores)
    .transposedTimes(unit(truth))
    .columnPeaks()
    .every((correlation) => correlation >= least);
}
