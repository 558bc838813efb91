import * as v from "valibot";
import type { Run } from "../../core/run.js";
import { sum } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import { acrossBlocks } from "../../linalg/mode-moments.js";
import type { Gram } from "../../prepare/gram.js";
import type { Chart } from "../chart.js";
import type { Decomposition } from "../decomposition.js";
import { numberRows, numbers, rankEvidence } from "../details.js";
import type { Method, Solution } from "../method.js";
import { weightRemarks } from "../rank/sample-weights.js";
import { dimensionRemarks, type RankEvidence } from "../rank/spectrum.js";
import { blocksOf } from "./grid.js";
import type { projectSamples, Reduction } from "./reduction.js";
import type { ReducedMode } from "./sample-mode.js";

/** A mode that runs across the blocks, such as tissue. Matrices are arrays of rows. */
export interface ModeDetails {
  readonly name: string;
  readonly levels: readonly string[];
  /** Of the mode's covariance; decreasing. */
  readonly eigenvalues: readonly number[];
  /** Levels × rank. */
  readonly mixing: readonly (readonly number[])[];
  /** Rank × levels; undoes `mixing`. */
  readonly unmixing: readonly (readonly number[])[];
}

export interface TensorDetails extends RankEvidence {
  readonly modes: readonly ModeDetails[];
  /** Of the sample mode's covariance; decreasing. */
  readonly sampleEigenvalues: readonly number[];
  /** For each sample, how much it counted. Absent where all counted alike. */
  readonly sampleWeights?: readonly number[];
}

export type TensorDecomposition = Decomposition<TensorDetails>;

/** What tensor PCA and ICA declare alike. */
export const tensorTraits = {
  details: v.object({
    modes: v.array(
      v.object({
        name: v.string(),
        levels: v.array(v.string()),
        eigenvalues: numbers,
        mixing: numberRows,
        unmixing: numberRows,
      }),
    ),
    sampleEigenvalues: numbers,
    sampleWeights: v.optional(numbers),
    ...rankEvidence,
  }),
  countsByRmt: true,
  remarks,
  charts,
  sourceTensor: tensorSources,
  // Where the rank cuts between two sources of like size, two halves could otherwise keep different ones.
  spareComponents: 2,
} satisfies Partial<Method<TensorDetails>>;

/** One mode's part of the model: data = sources × mixing, sources = data × unmixing. */
export interface Separation {
  /** Size × rank. */
  readonly mixing: Matrix;
  /** Rank × size. */
  readonly unmixing: Matrix;
}

/** Everything in a tensor method's result but its components' names and its convergence. */
export async function assemble(
  { blocks, scatter, grams, evidence, sampleWeights, axes, modes, warnings }: Reduction,
  separations: readonly Separation[],
  { blocks: loadings, moments }: Awaited<ReturnType<typeof projectSamples>>,
  run: Run,
): Promise<Omit<Solution<TensorDetails>, "componentNames" | "convergence">> {
  const samples = separations[axes.length];
  const explained = await run
    .quiet()
    .mapSerial(grams, (gram, quiet) => explainedBy(samples, gram, quiet));
  const toScores = leastSquares(samples, modes[axes.length], scatter.features * blocks.length);
  const totals = scatter.between.diagonal();

  return {
    scores: samples.mixing,
    blocks: blocks.map(({ statistics }, t) => ({
      loadings: loadings[t],
      varianceExplained: explained[t].map((squares) => squares / totals[t]),
      toScores,
      statistics: statistics.squares ? statistics : { ...statistics, ...moments[t] },
    })),
    varianceExplained: explained[0].map(
      (_, k) => sum(explained.map((own) => own[k])) / sum(totals),
    ),
    warnings,
    details: {
      modes: axes.map((axis, m) => ({
        ...axis,
        eigenvalues: Array.from(modes[m].eigenvalues),
        mixing: separations[m].mixing.toRows(),
        unmixing: separations[m].unmixing.toRows(),
      })),
      sampleEigenvalues: Array.from(modes[axes.length].eigenvalues),
      ...(sampleWeights && { sampleWeights }),
      ...evidence,
    },
  };
}

/**
 * (LᵀL)⁻¹ for the loadings L of all blocks, which is AᵀU·Λ⁻¹·UᵀA for the scores A and the dual U. L's columns add up
 * to zero in each block, so a new sample needs no centring over its features.
 */
function leastSquares(
  { mixing }: Separation,
  { dual, eigenvalues }: ReducedMode,
  observations: number,
): Matrix {
  const root = dual
    .transposed()
    .times(mixing)
    .map((x, k) => x / Math.sqrt(eigenvalues[k] * observations));
  return root.transposed().times(root);
}

/** The sum of squares of each component's loading × score, in the block with this scatter. */
async function explainedBy(
  { mixing, unmixing }: Separation,
  gram: Gram,
  run: Run,
): Promise<number[]> {
  const loadings = (await gram.times(unmixing.transposed(), run))
    .transposed()
    .rowProducts(unmixing);
  return Array.from(mixing.columnSquares(), (scores, k) => loadings[k] * scores);
}

/**
 * The source tensor of a tPCA or tICA fit: the loadings with the modes across the blocks unmixed
 * too. One features × components matrix for each combination of those modes' components, with the
 * first mode varying slowest.
 */
export function tensorSources({ blocks, details: { modes } }: TensorDecomposition): Matrix[] {
  const loadings = Array.from(blocksOf(modes), (name) => blocks[name].loadings);
  const weights = acrossBlocks(modes.map(({ unmixing }) => Matrix.fromRows(unmixing)));
  return weights.toRows().map((row) => {
    const source = new Matrix(loadings[0].rows, loadings[0].columns);
    loadings.forEach(({ data }, t) => {
      for (let i = 0; i < data.length; i++) source.data[i] += row[t] * data[i];
    });
    return source;
  });
}

function remarks({ sampleIds, details }: TensorDecomposition): string[] {
  return [...dimensionRemarks(details), ...weightRemarks(sampleIds, details.sampleWeights)];
}

function charts({ details }: TensorDecomposition): Chart[] {
  return details.modes
    .filter(({ levels }) => levels.length > 1)
    .map(({ name, levels, mixing }) => ({
      id: `mixing-${name}`,
      title: `Patterns across ${name === "block" ? "the blocks" : name}`,
      caption:
        "The mixing matrix. A column of one colour is variation that its rows share. A column of both colours is a contrast between them.",
      kind: "cells",
      rows: Object.fromEntries(levels.map((level, i) => [level, mixing[i]])),
      across: mixing[0].map((_, c) => `pattern ${c + 1}`),
      axis: "Weight",
    }));
}
