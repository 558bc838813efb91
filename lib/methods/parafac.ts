import * as v from "valibot";
import type { Warning } from "../core/errors.js";
import { described, fraction, wholeNumber } from "../core/options.js";
import type { Run } from "../core/run.js";
import { decreasingOrder, dot, inverseOrder, range, sum } from "../core/vector.js";
import { counted, optionName, percent } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { assertFits, type Footprint, gramValues } from "../dataset/footprint.js";
import { preparationOptions } from "../dataset/options.js";
import { times } from "../dataset/passes.js";
import { crossProduct } from "../dataset/products.js";
import { pseudoInverse } from "../linalg/core-matrix.js";
import { eigenvalues, numericalRank } from "../linalg/eigen.js";
import { positiveInverse } from "../linalg/inverse.js";
import type { Convergence } from "../linalg/iteration.js";
import { fromBlocks } from "../linalg/large.js";
import { Matrix } from "../linalg/matrix.js";
import { pairProducts } from "../linalg/multiply.js";
import { idOrder, seededRandom } from "../stats/random.js";
import {
  blockFit,
  byName,
  componentNames,
  type Decomposition,
  predictorOf,
  provenanceOf,
  recordedOptions,
  withSigns,
} from "./decomposition.js";
import { byBlock, numbers, rankEvidence } from "./details.js";
import { begin, type Method, seedAndControls, TESCHENDORFF } from "./method.js";
import {
  assertSeveralBlocks,
  assertWithinRank,
  centredByDefault,
  dimensionRemarks,
  dimensionsOf,
  gramsOf,
  onlyNoise,
  type PreparedBlocks,
  prepareBlocks,
  type RankEvidence,
  spectraOf,
  unconverged,
} from "./multiblock.js";
import {
  degenerateOnes,
  descend,
  descendByFit,
  type Model,
  modelOf,
  unitColumns,
} from "./parafac/sweeps.js";

const parafacOptions = v.strictObject({
  components: described(
    v.optional(wholeNumber(1)),
    "the rank (default: the blocks' RMT dimensions added up, less the joint one)",
  ),
  ...preparationOptions.entries,
  normalize: centredByDefault,
  starts: described(
    v.optional(wholeNumber(1, 10_000), 10),
    "random starts, of which the best goes on",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-9),
    "stop when a sweep moves no unit factor by more",
  ),
  minGain: described(
    v.optional(fraction()),
    "stop instead when a sweep adds less than this to R², as R does at 0.0001; that can forestall degeneracy",
  ),
  maxIterations: described(v.optional(wholeNumber(1), 10_000), "the most sweeps"),
  ...seedAndControls,
});

export type ParafacOptions = v.InferInput<typeof parafacOptions>;
type Settings = v.InferOutput<typeof parafacOptions>;

export interface ParafacDetails extends RankEvidence {
  /** By block: its weight in each component. Over the blocks, they have mean square 1. */
  readonly blockWeights: Readonly<Record<string, readonly number[]>>;
  /** The length of each component's feature factor. */
  readonly featureNorms: readonly number[];
  readonly residualSquares: number;
  /** The share of the sum of squares that the model explains. */
  readonly rSquared: number;
  /** That of each start, when the best was chosen. */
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

/** By here the starts' fits have the order that they will end in, or differ too little to matter. */
const SCREENING = { tolerance: 1e-4, maxIterations: 300 };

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
  const { rank, evidence, warnings } = await chooseRank(prepared, settings, run);
  assertFits(prepared, FOOTPRINT, rank, run);

  const grams = await gramsOf(prepared, run);
  const views = blocks.map(({ view }) => view);
  const g = await fromBlocks(
    await pairProducts(
      grams,
      (t, u, part) => crossProduct(views[t], views[u], part),
      run.stage("cross products"),
    ),
    run,
  );
  if (settings.components) assertWithinRank(rank, numericalRank(await eigenvalues(g, run.quiet())));
  const totals = grams.map((gram) => sum(gram.diagonal()));
  const total = sum(totals);

  const started = await fromRandomStarts(g, prepared, rank, settings, run.stage("starts"));
  const winner = started.reduce((best, other) => (other.explained > best.explained ? other : best));
  const rest = { ...settings, maxIterations: settings.maxIterations - winner.iterations };
  const { converged, iterations, ...found } =
    settings.minGain === undefined
      ? await descend(g, winner, rest, run.stage("sweeps"))
      : {
          ...(await modelOf(g, winner.a, winner.b, run.quiet())),
          converged: winner.converged,
          iterations: 0,
        };
  const model = await inStandardForm(g, found, run.quiet());
  const { a, b, s } = model;

  const names = componentNames("Component", rank);
  const degenerate = degenerateOnes(model).map((r) => names[r]);
  const squares = s.diagonal().map((own) => own * b.rows);
  const toScores = positiveInverse(a.transposedTimes(a).hadamard(s)).toRows();
  const loadings = await loadingsOf(prepared, model, run.stage("loadings"));
  return {
    method: "parafac",
    componentNames: names,
    sampleIds,
    scores: b,
    blocks: byName(blocks, (t) =>
      blockFit(blocks[t].featureIds, {
        loadings: loadings[t],
        varianceExplained: Array.from(squares, (own, r) => (own * a.get(t, r) ** 2) / totals[t]),
        predictor: predictorOf(blocks[t].source, blocks[t].statistics, toScores),
      }),
    ),
    varianceExplained: Array.from(squares, (own) => (own * a.rows) / total),
    options: { ...recordedOptions(settings), components: rank },
    ...provenanceOf(prepared),
    convergence: { converged, iterations: winner.iterations + iterations },
    warnings: [
      ...prepared.warnings,
      ...warnings,
      ...(degenerate.length > 0
        ? [degeneracy(degenerate)]
        : converged
          ? []
          : [unconverged("PARAFAC", counted(winner.iterations + iterations, "sweep"))]),
    ],
    details: {
      blockWeights: byName(blocks, (t) => Array.from(a.row(t))),
      featureNorms: Array.from(s.diagonal(), Math.sqrt),
      residualSquares: Math.max(0, total - model.explained),
      rSquared: model.explained / total,
      rSquaredOfStarts: started.map(({ explained }) => explained / total),
      coreConsistency: await coreConsistency(model, run.quiet()),
      degenerate,
      ...evidence,
    },
  };
}

/** The paper's Σ dI − dJ. Blocks that share little can bring that to 0; the largest dI then stands in. */
async function chooseRank(
  prepared: PreparedBlocks,
  { components }: Settings,
  run: Run,
): Promise<{ rank: number; evidence: RankEvidence; warnings: readonly Warning[] }> {
  if (components)
    return { rank: components, evidence: await spectraOf(prepared, run), warnings: [] };
  const { joint, ofBlocks, ...rest } = await dimensionsOf(prepared, run);
  const rank = sum(ofBlocks) > joint ? sum(ofBlocks) - joint : Math.max(joint, ...ofBlocks);
  if (rank === 0) throw onlyNoise("RMT");
  return { rank, ...rest };
}

function fromRandomStarts(
  g: Matrix,
  { names, sampleIds }: PreparedBlocks,
  rank: number,
  settings: Settings,
  run: Run,
): Promise<(Pick<Model, "a" | "b" | "explained"> & Convergence)[]> {
  const { minGain, maxIterations } = settings;
  const { normal } = seededRandom(settings.seed);
  const [blockPlaces, samplePlaces] = [names, sampleIds].map((ids) => inverseOrder(idOrder(ids)));
  const draw = (places: Int32Array): Matrix =>
    unitColumns(Matrix.build(places.length, rank, normal).pickRows(places));
  const rule = {
    tolerance: Math.max(SCREENING.tolerance, settings.tolerance),
    maxIterations: Math.min(SCREENING.maxIterations, settings.maxIterations),
  };
  return run.inTurn(range(settings.starts), async (_, part) => {
    const start = { a: draw(blockPlaces), b: draw(samplePlaces) };
    const { a, b, explained, converged, iterations } = await (minGain === undefined
      ? descend(g, start, rule, part)
      : descendByFit(g, start, { tolerance: minGain, maxIterations }, part));
    return { a, b, explained, converged, iterations };
  });
}

/** A and B with mean square 1 and our signs, so that C carries the scale. Largest first. */
function inStandardForm(g: Matrix, { a, b, s }: Model, run: Run): Promise<Model> {
  const [ofBlocks, ofSamples] = [a.columnSquares(), b.columnSquares()];
  const order = decreasingOrder(s.diagonal().map((own, r) => own * ofBlocks[r] * ofSamples[r]));
  const standard = (factor: Matrix): Matrix =>
    withSigns(unitColumns(factor.pickColumns(order))).scaled(Math.sqrt(factor.rows));
  return modelOf(g, standard(a), standard(b), run);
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

function remarks({ details, blocks, scores }: Decomposition<ParafacDetails>): string[] {
  const isInformative = scores.columns <= Object.keys(blocks).length;
  return [
    ...dimensionRemarks(details),
    `The model explains ${percent(details.rSquared, 1)} of the sum of squares, from the best of ${counted(details.rSquaredOfStarts.length, "start")}.`,
    ...(isInformative
      ? [`Its core consistency is ${details.coreConsistency.toFixed(0)}, of at most 100.`]
      : []),
  ];
}
