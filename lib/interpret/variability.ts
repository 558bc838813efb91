/* What makes a feature or a gene likely to lead any component: its variance, and a gene's number of features. */

import { dot } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import type { BlockFit, Decomposition } from "../methods/decomposition.js";
import { normalizingMap } from "../prepare/normalize.js";
import { centred } from "../stats/descriptive.js";
import { roughQuantiles, type Strata, strataBy } from "../stats/strata.js";
import type { ComponentLoadings } from "./context.js";
import type { Universe } from "./universe.js";

/** Four bins for each doubling of the variance, and two for that of a gene's features. */
const [VARIANCE_BITS, COUNT_BITS] = [2, 1];
/** A component's share of a feature is only estimated, and too low a one would hide its true features. */
const MARGIN = 1.02;
/** Variances that differ by no more than this many times what sampling gives are taken as equal. */
const SLACK = 1.4;
/** From this spread of the log variances on, as in real data, a component may add as much as the spread. */
const WIDE_SPREAD = 2;

/** The stratifications of a block's features or, with `rowsOf`, of its genes, for one component. There is none if all are alike. */
export function strataOf(
  fit: Decomposition,
  { block, k }: Pick<ComponentLoadings, "block" | "k">,
  rowsOf?: Universe["rowsOf"],
): Strata[] {
  const each = block.origins.map((origin) => variancesOf(fit, origin, k));
  const variances = each.length > 1 ? Matrix.sum(each.map(asRow)).data : each[0];
  const meanOf = (rows: readonly number[]): number => {
    let total = 0;
    for (let i = 0; i < rows.length; i++) total += variances[rows[i]];
    return total / rows.length;
  };
  const all = rowsOf
    ? [strataBy(new Float64Array(rowsOf.map(meanOf)), VARIANCE_BITS), strataBySize(rowsOf)]
    : [strataBy(variances, VARIANCE_BITS)];
  return all.filter(({ sizes }) => sizes.length > 1);
}

/** Of genes, by their number of features. */
export function strataBySize(rowsOf: NonNullable<Universe["rowsOf"]>): Strata {
  return strataBy(new Float64Array(rowsOf.map(({ length }) => length)), COUNT_BITS);
}

/**
 * Each feature's variance before normalising. What the component itself adds counts only as far as
 * features differ anyway: else those that it drives would be compared only with each other.
 */
function variancesOf(fit: Decomposition, block: BlockFit, k: number): Float64Array {
  const squares = block.predictor?.squares;
  if (!squares) return fromOtherComponents(fit, block, k);
  const left = unexplained(fit, block, squares, k);
  const [low, typical] = roughQuantiles(left, [0.16, 0.5]);

  // Both are standard deviations of the logs.
  const sampling = SLACK * Math.sqrt(2 / Math.max(1, fit.scores.rows - 2));
  const spread = Math.sqrt(Math.max(0, Math.log(typical / low) ** 2 - sampling ** 2));
  const [allowance, usual] = [
    Math.exp(spread * Math.min(1, spread / WIDE_SPREAD)),
    typical * Math.exp(2 * sampling),
  ];
  for (let i = 0; i < left.length; i++) {
    left[i] =
      spread > 0
        ? Math.min(squares[i], Math.max(low, left[i]) * allowance)
        : Math.max(usual, left[i]);
  }
  return left;
}

/** What the component leaves of each feature's squares. */
function unexplained(
  { scores }: Decomposition,
  { loadings, predictor, varianceExplained }: BlockFit,
  squares: Float64Array,
  k: number,
): Float64Array {
  const { scale } = predictor ? normalizingMap(predictor) : {};
  const left = loadings.column(k);
  let total = 0;
  for (let i = 0; i < left.length; i++)
    total += scale ? squares[i] * scale[i] * scale[i] : squares[i];
  // Without centring, the share explained is of the mean profile too.
  const factor =
    predictor?.normalize === "none"
      ? centred(scores.pickColumns([k])).columnSquares()[0]
      : (varianceExplained[k] * total) / dot(left, left);
  for (let i = 0; i < left.length; i++) {
    const loading = scale ? left[i] / scale[i] : left[i];
    const rest = squares[i] - (MARGIN * factor * loading * loading || 0);
    left[i] = Math.max(rest, 0);
  }
  return left;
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
