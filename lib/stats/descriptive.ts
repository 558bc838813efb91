import quickselect from "quickselect";
import { least, mean, range, sum } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";

/** With the denominator n − 1. */
export function standardDeviation(values: ArrayLike<number>): number {
  const center = mean(values);
  return Math.sqrt(sum(Array.from(values, (x) => (x - center) ** 2)) / (values.length - 1));
}

/** R's default, type 7: linear between the order statistics. */
export function quantile(values: ArrayLike<number>, share: number): number {
  const own = new Float64Array(values);
  const place = share * (own.length - 1);
  const at = Math.floor(place);
  quickselect(own as unknown as number[], at);
  return at === place ? own[at] : own[at] + (place - at) * (least(own.subarray(at + 1)) - own[at]);
}

/** As R's `mad`: the median distance from the centre, scaled to be a normal distribution's deviation. */
export function medianDeviation(values: Float64Array, center: number): number {
  return (
    1.4826 *
    quantile(
      values.map((x) => Math.abs(x - center)),
      0.5,
    )
  );
}

/** Of deviations from some origin. */
export class Moments {
  constructor(
    private count: number,
    /** Of their powers 1 to 4. It is added to in place. */
    private readonly sums: Float64Array,
  ) {}

  add(x: number): this {
    this.count++;
    for (let m = 0, power = x; m < 4; m++, power *= x) this.sums[m] += power;
    return this;
  }

  /** m₄/m₂² − 3, which is 0 for a normal distribution. Null where the values do not vary. */
  excessKurtosis(): number | null {
    const { count, sums } = this;
    const a1 = sums[0] / count;
    const a2 = sums[1] / count;
    const m2 = a2 - a1 * a1;
    const m4 = (sums[3] - 4 * a1 * sums[2]) / count + 3 * a1 * a1 * (2 * a2 - a1 * a1);
    return m2 > 1e-6 * a2 ? m4 / (m2 * m2) - 3 : null;
  }
}

/** With each column at mean 0. */
export function centred(matrix: Matrix): Matrix {
  const means = range(matrix.columns).map((k) => mean(matrix.column(k)));
  return matrix.map((x, _, k) => x - means[k]);
}

/** With each column at mean 0 and, unless it is constant, variance 1. */
export function standardized(matrix: Matrix): Matrix {
  const columns = range(matrix.columns).map((k) => matrix.column(k));
  const [centers, spreads] = [columns.map(mean), columns.map(standardDeviation)];
  return matrix.map((x, _, k) => (spreads[k] > 0 ? (x - centers[k]) / spreads[k] : 0));
}
