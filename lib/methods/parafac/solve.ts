/* PARAFAC, on the Gram matrix of the unfolded tensor. One pass then gives the loadings. */

import type { Warning } from "../../core/errors.js";
import { warningOf } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { range, sum } from "../../core/vector.js";
import { counted, optionName } from "../../core/words.js";
import { pseudoInverse } from "../../linalg/compressed-block.js";
import { positiveInverse } from "../../linalg/inverse.js";
import { Matrix } from "../../linalg/matrix.js";
import { byName, componentNames } from "../decomposition.js";
import { assertWithinRank, unconverged } from "../messages.js";
import type { PreparedBlocks, Solution } from "../method.js";
import { countOf } from "../rank/count.js";
import { largestDimension, onlyNoise, type RankEvidence } from "../rank/spectrum.js";
import { Gaps } from "./gaps.js";
import type { ParafacSettings } from "./options.js";
import { largestSound, papersRank, solve } from "./search.js";
import { degenerateOnes, type Model } from "./sweeps.js";
import { unfolded } from "./unfolded.js";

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

export async function solveParafac(
  prepared: PreparedBlocks,
  settings: ParafacSettings,
  run: Run,
): Promise<Solution<ParafacDetails>> {
  const { blocks } = prepared;
  const { components, rankRule } = settings;
  const { evidence } = await countOf(prepared, !components, run);
  const most = components ?? (rankRule === "paper" ? papersRank : largestDimension)(evidence);
  if (most === 0) throw onlyNoise("RMT");
  prepared.assertFits(most);

  const g = await unfolded(prepared, run);
  if (components) assertWithinRank(components, await g.rank(run.quiet()));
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

  const { totals } = solution.g;
  const total = sum(totals);
  const residualSquares = Math.max(0, total - model.explained - (filling?.misfit ?? 0));

  const names = componentNames("Component", rank);
  const degenerate = degenerateOnes(model).map((r) => names[r]);
  const squares = s.diagonal().map((own) => own * b.rows);
  const toScores = positiveInverse(a.transposedTimes(a).hadamard(s));
  const loadings = await loadingsOf(prepared, model, run.stage("loadings"));
  const statistics = await run.mapSerial(blocks, async (block, _, t) =>
    gaps && filling ? gaps.amend(t, loadings[t], filling, a.row(t), run) : block.statistics,
  );
  return {
    componentNames: names,
    scores: b,
    blocks: blocks.map((_, t) => ({
      loadings: loadings[t],
      varianceExplained: Array.from(squares, (own, r) => (own * a.get(t, r) ** 2) / totals[t]),
      toScores,
      statistics: statistics[t],
    })),
    varianceExplained: Array.from(squares, (own) => (own * a.rows) / total),
    convergence: { converged, iterations },
    warnings: [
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
      rSquaredOfStarts: solution.starts.map((explained) => explained / sum(g.totals)),
      coreConsistency: await coreConsistency(model, run.quiet()),
      degenerate,
      ...evidence,
    },
  };
}

/** Block t's are C·diag(a_t), where C = Σ XₜFₜ. */
async function loadingsOf(
  { blocks }: PreparedBlocks,
  { a, b, f }: Model,
  run: Run,
): Promise<Matrix[]> {
  const parts = await run.mapSerial(blocks, ({ x }, part, t) =>
    x.times(f.rowRange(t * b.rows, b.rows), part),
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
  return 100 * (1 - h.sumOfSquares() / rank);
}

function degeneracy(names: readonly string[]): Warning {
  return warningOf(
    "DEGENERATE_COMPONENTS",
    `These components mostly cancel each other, so their sizes and loadings mean nothing on their own: ${names.join(", ")}. The data may have no best fit of this rank.`,
    `Lower ${optionName("components")}.`,
  );
}
