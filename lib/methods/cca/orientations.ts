/* CCA's two orientations. Matched samples are the usual one; Teschendorff et al. 2018 match the features. */

import type { Run } from "../../core/run.js";
import { inverseRoot } from "../../core/vector.js";
import { compressedBlockOf } from "../../linalg/compressed-block.js";
import { eigenvalues, numericalRank } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import { multiply, pairProducts } from "../../linalg/multiply.js";
import { gramsOf, scattersOf } from "../../prepare/pipeline.js";
import { wholeMeans } from "../../prepare/scatter.js";
import { idOrder } from "../../stats/random.js";
import type { PreparedBlocks } from "../method.js";
import { byCrossProducts, byPasses, type CrossProducts, type Matching } from "./matching.js";

/** For each block, which of its observations comes i-th. Undefined leaves them as they are. */
export type Orders = readonly (Int32Array | undefined)[];

interface Arrangement {
  readonly matching: Matching;
  /** Small: over the variables, or over coordinates that stand for them. */
  readonly crossProducts: () => Promise<CrossProducts>;
}

/** One block's share of the result. Each matrix has a column for each component. */
interface Variates {
  readonly scores: Matrix;
  readonly loadings: Matrix;
  /** For each component, the variance of its variate, as a share of the block's. */
  readonly shares: Float64Array;
}

export interface CcaOrientation {
  /** The indices that sort the observations' IDs. */
  readonly idOrder: () => Promise<Int32Array>;
  readonly observations: number;
  /** For each block, the length of the weights that a matching gives. */
  readonly variables: readonly number[];
  /** Whether deflation must project: with three blocks, what it leaves of a mean profile outweighs every other component. */
  readonly projects: boolean;
  /** The most components. */
  readonly rank: number;
  /** Given each block's `spreads` of noise over the samples, a sample takes the spread of the place that it moves to. */
  arrange(orders: Orders, run: Run, spreads?: readonly Float64Array[]): Promise<Arrangement>;
  /** From the block's weights, in columns. */
  solutionOf(t: number, weights: Matrix, run: Run): Promise<Variates>;
}

/** Without a penalty, the features can be rotated away: each block's core stands for it. */
export async function matchedSamples(
  prepared: PreparedBlocks,
  isPenalized: boolean,
  run: Run,
): Promise<CcaOrientation> {
  const quiet = run.quiet();
  const grams = await gramsOf(prepared, run);
  const cores = await quiet.map(grams, (gram, own, t) =>
    compressedBlockOf(gram, prepared.blocks[t].x.rows, own),
  );
  const lifts = cores.map(({ lift }) => lift);
  const profiles = cores.map(({ matrix }) => matrix.transposed());
  const within = await quiet.mapSerial(profiles, (own) =>
    multiply(own, own, quiet, { transposeA: true }),
  );
  const xs = await quiet.mapSerial(prepared.blocks, async ({ x }) =>
    isPenalized ? x.heldIfSmall(quiet) : x,
  );

  return {
    projects: false,
    observations: prepared.sampleIds.length,
    idOrder: async () => idOrder(prepared.sampleIds),
    variables: isPenalized ? xs.map(({ rows }) => rows) : lifts.map(({ columns }) => columns),
    rank: Math.min(...lifts.map(({ columns }) => columns)),
    async arrange(orders, part, spreads) {
      const factors = orders.map(
        (order, t) => order && spreads?.[t].map((own, i) => own / spreads[t][order[i]]),
      );
      const moved = async (own: Matrix, order: Int32Array, t: number): Promise<Matrix> => {
        const picked = own.pickRows(order);
        return factors[t] ? picked.scaleRows(factors[t]) : picked;
      };
      const compute = async (): Promise<CrossProducts> => {
        const matched = await quiet.mapSerial(profiles, async (own, _, t) =>
          orders[t] ? moved(own, orders[t], t) : own,
        );
        return pairProducts(
          within,
          (t, u, own) => multiply(matched[t], matched[u], own, { transposeA: true }),
          part,
        );
      };
      return isPenalized
        ? { matching: byPasses(xs, lifts, orders, factors), crossProducts: compute }
        : explicit(await compute());
    },
    async solutionOf(t, weights, part) {
      const scores = isPenalized
        ? await xs[t].transposedTimes(weights, part)
        : profiles[t].times(weights);
      const loadings = isPenalized ? weights : await xs[t].times(lifts[t].times(weights), part);
      const total = grams[t].trace();
      return { scores, loadings, shares: scores.columnSquares().map((own) => own / total) };
    },
  };
}

/** The samples are the variables, each standardised over the features. */
export async function matchedFeatures(prepared: PreparedBlocks, run: Run): Promise<CcaOrientation> {
  const quiet = run.quiet();
  const scatters = await scattersOf(prepared.blocks, run);
  const grams = scatters.map(({ within }) => within[0]);
  const scales = grams.map((gram) =>
    gram.diagonal().map((own) => inverseRoot(own / (scatters[0].features - 1))),
  );
  const xs = await quiet.mapSerial(prepared.blocks, ({ x }, _, t) =>
    x.lessSampleLevels(wholeMeans(scatters[t].means[0])).heldIfSmall(quiet),
  );
  const standardized = (product: Matrix, t: number, u: number): Matrix =>
    product.copy().scaleRows(scales[t]).scaleColumns(scales[u]);
  const within = grams.map((gram, t) => standardized(gram, t, t));
  const ranks = await quiet.map(within, async (own) =>
    numericalRank(await eigenvalues(own, quiet)),
  );

  return {
    projects: grams.length > 2,
    observations: scatters[0].features,
    idOrder: () => prepared.blocks[0].featureIds.order(run),
    variables: within.map(({ rows }) => rows),
    rank: Math.min(...ranks),
    async arrange(orders, part) {
      const matched = xs.map((x, t) => (orders[t] ? x.pickRows(orders[t]) : x));
      const product = async (t: number, u: number, own: Run): Promise<Matrix> =>
        standardized(await matched[t].cross(matched[u], own), t, u);
      const cross = await pairProducts(within, product, part);
      return explicit(cross);
    },
    async solutionOf(t, weights, part) {
      const loadings = await xs[t].times(weights.copy().scaleRows(scales[t]), part);
      const total = within[t].trace();
      return {
        scores: weights,
        loadings,
        shares: loadings.columnSquares().map((own) => own / total),
      };
    },
  };
}

function explicit(cross: CrossProducts): Arrangement {
  return { matching: byCrossProducts(cross), crossProducts: async () => cross };
}
