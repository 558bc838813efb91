/* CCA's two orientations. Matched samples are the usual one; Teschendorff et al. 2018 match the features. */

import type { Run } from "../../core/run.js";
import { inverseRoot } from "../../core/vector.js";
import { eigenvalues, numericalRank } from "../../linalg/eigen.js";
import type { Matrix } from "../../linalg/matrix.js";
import { multiply, pairProducts } from "../../linalg/multiply.js";
import { compressedAll } from "../../prepare/gram.js";
import { gramsOf, scattersOf } from "../../prepare/pipeline.js";
import { wholeMeans } from "../../prepare/scatter.js";
import type { Chooser } from "../../stats/random.js";
import { idOrder, longPermutation } from "../../stats/random.js";
import { Shuffler, UNMOVED } from "../../stats/shuffle.js";
import type { PreparedBlocks } from "../method.js";
import type { BulkFit } from "../rank/bulk.js";
import { byCrossProducts, byPasses, type CrossProducts, type Matching } from "./matching.js";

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
  readonly observations: number;
  /** For each block, the length of the weights that a matching gives. */
  readonly variables: readonly number[];
  /** Whether deflation must project: with three blocks, what it leaves of a mean profile outweighs every other component. */
  readonly projects: boolean;
  /** The most components. */
  readonly rank: number;
  /** The blocks as they are matched or, with `random`, all but the last one shuffled. */
  arrange(random: Chooser | undefined, run: Run, keepsNoise?: boolean): Promise<Arrangement>;
  /** From the block's weights, in columns. */
  solutionOf(t: number, weights: Matrix, run: Run): Promise<Variates>;
}

/** Without a penalty, the features can be rotated away: each block's core stands for it. */
export async function matchedSamples(
  prepared: PreparedBlocks,
  isPenalized: boolean,
  needed: number,
  fits: readonly BulkFit[] | undefined,
  run: Run,
): Promise<CcaOrientation> {
  const quiet = run.quiet();
  const grams = await gramsOf(prepared, run);
  const cores = await compressedAll(
    grams,
    grams.map(() => needed),
    run,
  );
  const lifts = cores.map(({ lift }) => lift);
  const profiles = cores.map(({ matrix }) => matrix.transposed());
  const within = await quiet.mapSerial(profiles, (own) =>
    multiply(own, own, quiet, { transposeA: true }),
  );
  const xs = await quiet.mapSerial(prepared.blocks, async ({ x }) =>
    isPenalized ? x.heldIfSmall(quiet) : x,
  );

  const order = idOrder(prepared.sampleIds);
  // Many samples have no fit of their noise, and their lengths stand in for it.
  const noise = prepared.hasManySamples
    ? profiles.map((own, t) =>
        own.rowProducts(own).map((squares) => squares + (1e-6 * grams[t].trace) / own.rows),
      )
    : fits?.map(({ sampleNoise }) => sampleNoise);
  const [plain, keepingNoise] = [undefined, noise].map((own) =>
    prepared.blocks
      .slice(0, -1)
      .map(({ removed }, t) => new Shuffler(order, removed?.directions, own?.[t].map(Math.sqrt))),
  );

  return {
    projects: false,
    observations: prepared.sampleIds.length,
    variables: isPenalized ? xs.map(({ rows }) => rows) : lifts.map(({ columns }) => columns),
    rank: Math.min(...lifts.map(({ columns }) => columns)),
    async arrange(random, part, keepsNoise) {
      const shuffles = (keepsNoise ? keepingNoise : plain).map((own) => random && own.draw(random));
      const compute = async (): Promise<CrossProducts> => {
        const matched = await quiet.mapSerial(
          profiles,
          (own, _, t) => shuffles[t]?.apply(own) ?? own,
        );
        return pairProducts(
          within,
          (t, u, own) => multiply(matched[t], matched[u], own, { transposeA: true }),
          part,
        );
      };
      return isPenalized
        ? { matching: byPasses(xs, lifts, shuffles), crossProducts: compute }
        : explicit(await compute());
    },
    async solutionOf(t, weights, part) {
      const scores = isPenalized
        ? await xs[t].transposedTimes(weights, part)
        : profiles[t].times(weights);
      const loadings = isPenalized ? weights : await xs[t].times(lifts[t].times(weights), part);
      const total = grams[t].trace;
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

  const order = await prepared.blocks[0].featureIds.order(run);

  return {
    projects: grams.length > 2,
    observations: scatters[0].features,
    variables: within.map(({ rows }) => rows),
    rank: Math.min(...ranks),
    async arrange(random, part) {
      const matched = await quiet.mapSerial(xs, async (x, _, t) =>
        random && random !== UNMOVED && t < xs.length - 1
          ? x.pickRows(await longPermutation(order, random, quiet))
          : x,
      );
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
