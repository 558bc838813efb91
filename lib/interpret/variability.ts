/* What makes a feature or a gene likely to lead any component: its variance, and a gene's number of features. */

import { dot, sum } from "../core/vector.js";
import { normalizingMap } from "../dataset/normalize.js";
import { Matrix } from "../linalg/matrix.js";
import type { BlockFit, Decomposition } from "../methods/decomposition.js";
import { centred, quantile } from "../stats/descriptive.js";
import { Strata } from "../stats/strata.js";
import type { Profile } from "./inquiry.js";
import type { Universe } from "./sets.js";

/** Of the bins, in logs: variances a fifth apart, and counts of features two fifths. */
const VARIANCE_WIDTH = 0.2;
const COUNT_WIDTH = 0.35;
/** A component's share of a feature is only estimated, and too low a one would hide its true features. */
const MARGIN = 1.1;

/** Of a block's features or, with `rowsOf`, of its genes, for one component. */
export function strataOf(
  fit: Decomposition,
  { block, k }: Pick<Profile, "block" | "k">,
  rowsOf?: Universe["rowsOf"],
): Strata {
  const each = block.origins.map((origin) => variancesOf(fit, origin, k));
  const variances = each.length > 1 ? Matrix.sum(each.map(asRow)).data : each[0];
  if (!rowsOf)
    return Strata.whole(variances.length).refined(variances.map(Math.log), VARIANCE_WIDTH);
  const counts = Float64Array.from(rowsOf, ({ length }) => length);
  const ofGenes = counts.map((count, g) => {
    let total = 0;
    for (const row of rowsOf[g]) total += variances[row];
    return Math.log(total / count);
  });
  return Strata.whole(counts.length)
    .refined(counts.map(Math.log), COUNT_WIDTH)
    .refined(ofGenes, VARIANCE_WIDTH);
}

/**
 * Each feature's variance before normalising. What the component itself adds counts only as far as
 * features differ anyway: else those that it drives would be compared only with each other.
 */
function variancesOf(fit: Decomposition, block: BlockFit, k: number): Float64Array {
  const squares = block.predictor?.squares;
  if (!squares) return fromOtherComponents(fit, block, k);
  const left = sharesOf(fit, block, squares, k);
  for (let i = 0; i < left.length; i++) left[i] = Math.max(0, 1 - MARGIN * left[i]) * squares[i];
  const varying = left.filter((own) => own > 0);
  if (varying.length === 0) return left;
  const [low, typical] = [0.16, 0.5].map((share) => quantile(varying, share));
  for (let i = 0; i < left.length; i++)
    left[i] = Math.min(squares[i], Math.max(typical, (left[i] * typical) / low));
  return left;
}

/** The share of each feature's variance that the component explains. */
export function sharesOf(
  { scores }: Decomposition,
  { loadings, predictor, varianceExplained }: BlockFit,
  squares: Float64Array,
  k: number,
): Float64Array {
  const { scale } = predictor ? normalizingMap(predictor) : {};
  const normalized = scale ? squares.map((own, i) => own * scale[i] ** 2) : squares;
  const own = loadings.column(k);
  // Without centring, the share explained is of the mean profile too.
  const factor =
    predictor?.normalize === "none"
      ? centred(scores.pickColumns([k])).columnSquares()[0]
      : (varianceExplained[k] * sum(normalized)) / dot(own, own);
  for (let i = 0; i < own.length; i++) own[i] = (factor * own[i] * own[i]) / normalized[i] || 0;
  return own;
}

/** For a result that does not hold the variances. */
function fromOtherComponents(
  { scores }: Decomposition,
  { loadings }: BlockFit,
  k: number,
): Float64Array {
  const weights = centred(scores).columnSquares().with(k, 0);
  const variances = new Float64Array(loadings.rows);
  for (let i = 0; i < variances.length; i++) {
    for (let c = 0; c < weights.length; c++) variances[i] += weights[c] * loadings.get(i, c) ** 2;
  }
  return variances;
}

function asRow(values: Float64Array): Matrix {
  return new Matrix(1, values.length, values);
}
