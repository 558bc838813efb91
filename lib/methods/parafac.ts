import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { dot, range, sum } from "../core/vector.js";
import { counted, optionName, percent } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues } from "../dataset/footprint.js";
import { times } from "../dataset/passes.js";
import { crossProduct } from "../dataset/products.js";
import { pseudoInverse } from "../linalg/core-matrix.js";
import { eigenvalues, numericalRank } from "../linalg/eigen.js";
import { positiveInverse } from "../linalg/inverse.js";
import { fromBlocks } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import { pairProducts } from "../linalg/multiply.js";
import {
  blockFit,
  byName,
  componentNames,
  type Decomposition,
  predictorOf,
  provenanceOf,
  recordedOptions,
} from "./decomposition.js";
import { byBlock, numbers, rankEvidence } from "./details.js";
import { begin, type Method, TESCHENDORFF } from "./method.js";
import {
  assertSeveralBlocks,
  assertWithinRank,
  gramsOf,
  type PreparedBlocks,
  prepareBlocks,
  unconverged,
} from "./multiblock.js";
import { Gaps } from "./parafac/gaps.js";
import { type ParafacOptions, parafacOptions } from "./parafac/options.js";
import { largestSound, papersRank, solve } from "./parafac/search.js";
import { degenerateOnes, type Model } from "./parafac/sweeps.js";
import { countOf } from "./rank/count.js";
import {
  dimensionRemarks,
  largestDimension,
  onlyNoise,
  type RankEvidence,
} from "./rank/spectrum.js";

export interface ParafacDetails extends RankEvidence {
  /** By block: its weight in each component. Over the blocks, they have mean square 1. */
  readonly blockWeights: Readonly<Record<string, readonly number[]>>;
  /** The length of each component's feature factor. */
  readonly featureNorms: readonly number[];
  readonly residualSquares: number;
  /** The share of the observed values' sum of squares that the model explains. */
  readonly rSquared: number;
  /** That of each start, when the best was chosen, and any gaps still held the features' means. */
  readonly rSquaredOfStarts: readonly number[];
  /** Up to 100. It says nothing where the components outnumber the blocks. */
  readonly coreConsistency: number;
  /** The names of the components that mostly cancel each other. */
  readonly degenerate: readonly string[];
}

export type ParafacDecomposition = Decomposition<ParafacDetails>;

export const parafacMethod: Method<ParafacDetails> = {
  name: "parafac",
  summary: "PARAFAC: one pattern over blocks, samples and features for each component",
  title: () => "PARAFAC",
  citations: [
    "Harshman RA (1970). Foundations of the PARAFAC procedure. UCLA Working Papers in Phonetics 16:1.",
    TESCHENDORFF,
  ],
  examples: ["--components 4 --starts 30"],
  options: parafacOptions,
  details: v.object({
    blockWeights: byBlock(numbers),
    featureNorms: numbers,
    residualSquares: v.number(),
    rSquared: v.number(),
    rSquaredOfStarts: numbers,
    coreConsistency: v.number(),
    degenerate: v.array(v.string()),
    ...rankEvidence,
  }),
  fit: parafac,
  remarks,
  hasProportionalLoadings: true,
};

const FOOTPRINT: Footprint = {
  name: "PARAFAC",
  values: (shape) =>
    gramValues(shape) +
    4 * (shape.blocks * shape.samples) ** 2 +
    1.5 * shape.features * shape.components,
  side: ({ blocks, samples }) => blocks * samples,
};

/** PARAFAC, or CP, of blocks that share their features: each component has one pattern over blocks, samples and features. */
export async function parafac(
  dataset: Dataset,
  options: ParafacOptions = {},
): Promise<ParafacDecomposition> {
  const { settings, run } = begin(parafacOptions, dataset, options);
  assertSeveralBlocks(dataset, "PARAFAC");

  const prepared = await prepareBlocks(dataset, settings, true, FOOTPRINT, run);
  const { blocks, sampleIds } = prepared;
  const { components, rankRule } = settings;
  const { evidence } = await countOf(prepared, !components, run);
  const most = components ?? (rankRule === "paper" ? papersRank : largestDimension)(evidence);
  if (most === 0) throw onlyNoise("RMT");
  assertFits(prepared, FOOTPRINT, most, run);

  const g = await unfoldedGram(prepared, run);
  if (components) assertWithinRank(components, numericalRank(await eigenvalues(g, run.quiet())));
  const gaps = await Gaps.of(prepared, g, run.quiet());
  const problem = { prepared, g, gaps, settings };
  const solution = await (components || rankRule === "paper" ? solve : largestSound)(
    problem,
    most,
    run,
  );
  const { model, filling, converged, iterations } = solution;
  const { a, b, s } = model;
  const rank = s.rows;

  const diagonal = solution.g.diagonal();
  const totals = blocks.map((_, t) => sum(diagonal.subarray(t * b.rows, (t + 1) * b.rows)));
  const total = sum(totals);
  const residualSquares = Math.max(0, total - model.explained - (filling?.misfit ?? 0));

  const names = componentNames("Component", rank);
  const degenerate = degenerateOnes(model).map((r) => names[r]);
  const squares = s.diagonal().map((own) => own * b.rows);
  const toScores = positiveInverse(a.transposedTimes(a).hadamard(s)).toRows();
  const loadings = await loadingsOf(prepared, model, run.stage("loadings"));
  const statistics = await run.inTurn(blocks, async (block, _, t) =>
    gaps && filling ? gaps.amend(t, loadings[t], filling, a.row(t), run) : block.statistics,
  );
  return {
    method: "parafac",
    componentNames: names,
    sampleIds,
    scores: b,
    blocks: byName(blocks, (t) =>
      blockFit(blocks[t].featureIds, {
        loadings: loadings[t],
        varianceExplained: Array.from(squares, (own, r) => (own * a.get(t, r) ** 2) / totals[t]),
        predictor: predictorOf(blocks[t].source, statistics[t], toScores),
      }),
    ),
    varianceExplained: Array.from(squares, (own) => (own * a.rows) / total),
    options: { ...recordedOptions(settings), components: rank },
    ...provenanceOf(prepared),
    convergence: { converged, iterations },
    warnings: [
      ...prepared.warnings,
      ...(degenerate.length > 0
        ? [degeneracy(degenerate)]
        : converged
          ? []
          : [unconverged("PARAFAC", counted(iterations, "sweep"))]),
    ],
    details: {
      blockWeights: byName(blocks, (t) => Array.from(a.row(t))),
      featureNorms: Array.from(s.diagonal(), Math.sqrt),
      residualSquares,
      rSquared: 1 - residualSquares / (gaps?.observedSquares ?? total),
      rSquaredOfStarts: solution.starts.map((explained) => explained / sum(g.diagonal())),
      coreConsistency: await coreConsistency(model, run.quiet()),
      degenerate,
      ...evidence,
    },
  };
}

/** UUᵀ, for the tensor unfolded to (blocks·samples) × features. */
async function unfoldedGram(prepared: PreparedBlocks, run: Run): Promise<Matrix> {
  const views = prepared.blocks.map(({ view }) => view);
  const products = await pairProducts(
    await gramsOf(prepared, run),
    (t, u, part) => crossProduct(views[t], views[u], part),
    run.stage("cross products"),
  );
  return fromBlocks(products, run);
}

/** Block t's are C·diag(a_t), where C = Σ XₜFₜ. */
async function loadingsOf(
  { blocks }: PreparedBlocks,
  { a, b, f }: Model,
  run: Run,
): Promise<Matrix[]> {
  const parts = await run.inTurn(blocks, ({ view }, part, t) =>
    times(view, f.rowRange(t * b.rows, b.rows), part),
  );
  const height = Math.ceil(2 ** 16 / a.columns);
  for (let first = 0; first < parts[0].rows; first += height) {
    const pieces = parts.map((part) => part.rowRange(first, Math.min(height, part.rows - first)));
    const c = Matrix.sum(pieces);
    for (const [t, piece] of pieces.entries()) {
      piece.data.set(c.data);
      piece.scaleColumns(a.row(t));
    }
    await run.checkpoint();
  }
  return parts;
}

/** Bro and Kiers 2003: how near the least-squares Tucker core H of these factors is to the identity. */
async function coreConsistency({ a, b, y, s }: Model, run: Run): Promise<number> {
  const rank = s.rows;
  const [fromBlocks, fromSamples] = [await pseudoInverse(a, run), await pseudoInverse(b, run)];
  const slabs = y.times(positiveInverse(s)).splitRows(range(a.rows).map(() => b.rows));
  const h = fromBlocks.times(Matrix.fromRows(slabs.map((slab) => fromSamples.times(slab).data)));
  for (let r = 0; r < rank; r++) h.data[(r * rank + r) * rank + r]--;
  return 100 * (1 - dot(h.data, h.data) / rank);
}

function degeneracy(names: readonly string[]): Warning {
  return {
    code: "DEGENERATE_COMPONENTS",
    message: `These components mostly cancel each other, so their sizes and loadings mean nothing on their own: ${names.join(", ")}. The data may have no best fit of this rank; lower ${optionName("components")}.`,
  };
}

function remarks({ details, blocks, scores, options }: Decomposition<ParafacDetails>): string[] {
  const wasLowered =
    options.rankRule === "bulk" && details.jointRmt && scores.columns < largestDimension(details);
  const isInformative = scores.columns <= Object.keys(blocks).length;
  return [
    ...dimensionRemarks(details),
    ...(wasLowered
      ? [
          `The rank is ${scores.columns}, since the fit of rank ${scores.columns + 1} degenerates or does not converge.`,
        ]
      : []),
    `The model explains ${percent(details.rSquared, 1)} of the sum of squares, from the best of ${counted(details.rSquaredOfStarts.length, "start")}.`,
    ...(isInformative
      ? [`Its core consistency is ${details.coreConsistency.toFixed(0)}, of at most 100.`]
      : []),
  ];
}
