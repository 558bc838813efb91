/* Features or genes in groups that are alike in a nuisance, so that each is compared only with its like. */

import { gather, least } from "../core/vector.js";
import { increasingOrder } from "./ranks.js";

const LEAST_SIZE = 20;
const MOST_BINS = 512;

export class Strata {
  private constructor(
    /** For each unit, its stratum. */
    readonly labels: Int32Array,
    readonly sizes: readonly number[],
  ) {}

  static whole(units: number): Strata {
    return new Strata(new Int32Array(units), [units]);
  }

  /** Cuts each stratum into bins of this width, and joins neighbouring bins, from the top, until they are large enough. */
  refined(values: Float64Array, width: number): Strata {
    const { labels, sizes } = this;
    const top = -least(values.map((x) => -x));
    const cells = new Int32Array(labels.length);
    const counts = new Int32Array(sizes.length * MOST_BINS);
    for (let i = 0; i < cells.length; i++) {
      const bin = values[i] < top ? Math.floor((top - values[i]) / width) : 0;
      cells[i] = labels[i] * MOST_BINS + Math.min(MOST_BINS - 1, bin);
      counts[cells[i]]++;
    }
    const newSizes: number[] = [];
    const labelOf = new Int32Array(counts.length);
    for (const [s, size] of sizes.entries()) {
      newSizes.push(0);
      for (let cell = s * MOST_BINS, left = size; left > 0; left -= counts[cell++]) {
        if (newSizes[newSizes.length - 1] >= LEAST_SIZE && left >= LEAST_SIZE) newSizes.push(0);
        labelOf[cell] = newSizes.length - 1;
        newSizes[labelOf[cell]] += counts[cell];
      }
    }
    for (let i = 0; i < cells.length; i++) cells[i] = labelOf[cells[i]];
    return new Strata(cells, newSizes);
  }

  /** For each stratum, the share of it that is among these units. */
  sharesOf(units: Iterable<number>): Float64Array {
    const counts = new Float64Array(this.sizes.length);
    for (const unit of units) counts[this.labels[unit]]++;
    return counts.map((count, s) => count / this.sizes[s]);
  }

  /** The sum over these units of their strata's shares. */
  expectedAmong(units: Int32Array, shares: Float64Array): number {
    const { labels } = this;
    let total = 0;
    for (let i = 0; i < units.length; i++) total += shares[labels[units[i]]];
    return total;
  }

  /** The same values, dealt out again by each one's quantile within its stratum. A 0 stays 0. */
  evened(values: Float64Array): Float64Array {
    if (this.sizes.length === 1) return values;
    const order = increasingOrder(values);
    const seen = new Int32Array(this.sizes.length);
    const quantiles = Float64Array.from(order, (unit) => {
      const s = this.labels[unit];
      return (seen[s]++ + 0.5) / this.sizes[s];
    });
    const [rising, result] = [gather(values, order), new Float64Array(values.length)];
    for (const [rank, place] of increasingOrder(quantiles).entries())
      if (rising[place] !== 0) result[order[place]] = rising[rank];
    return result;
  }
}
