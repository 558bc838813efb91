import type { Run } from "../../core/run.js";
import { dot, inverseRoot } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import type { SparseRows } from "../../prepare/shared-passes.js";

/** Of an entry, in nanoseconds, before its loop is compiled. */
const COST = 20;

export interface Thresholded extends SparseRows {
  readonly delta: number;
}

/** Finds unit vectors under a bound on their L1 norm. It holds scratch memory for one of `size` entries. */
export class Thresholder {
  private readonly magnitudes: Float64Array;
  private readonly places: Int32Array;

  constructor(size: number) {
    this.magnitudes = new Float64Array(size + 1);
    this.places = new Int32Array(size + 1);
  }

  /**
   * The unit u with ‖u‖₁ ≤ bound that maximises uᵀa: soft(a, δ), rescaled. It also overwrites `a`.
   * A `guess` a little below δ spares most of the search.
   */
  async apply(a: Float64Array, bound: number, guess: number, run: Run): Promise<Thresholded> {
    const { magnitudes, places } = this;
    let above = 0;
    await run.inPieces(a.length, COST, (first, end) => {
      let m = above;
      for (let i = first; i < end; i++) {
        magnitudes[m] = Math.abs(a[i]);
        places[m] = i;
        m += +(Math.abs(a[i]) > guess);
      }
      above = m;
    });
    const { count, delta } = this.survivors(above, bound, guess);
    if (guess > 0 && delta === guess) return this.apply(a, bound, 0, run);
    const rows = places.slice(0, count);
    const values = new Matrix(count, 1);
    const { data } = values;
    await run.inPieces(count, COST, (first, end) => {
      for (let i = first; i < end; i++) data[i] = Math.sign(a[rows[i]]) * (magnitudes[i] - delta);
    });
    const toUnit = inverseRoot(dot(data, data));
    a.fill(0);
    await run.inPieces(count, COST, (first, end) => {
      for (let i = first; i < end; i++) {
        data[i] *= toUnit;
        a[rows[i]] = data[i];
      }
    });
    return { rows, values, delta };
  }

  /**
   * For m survivors, δ has a closed form. Solved for too many it comes out too low, never too high, so
   * dropping those below it and solving again ends at the exact δ.
   */
  private survivors(size: number, bound: number, least: number): { count: number; delta: number } {
    const { magnitudes, places } = this;
    const limit = Math.max(bound, 1) ** 2;
    // A magnitude that lies on δ must not survive by rounding.
    for (let count = size, delta = least, rounding = 0; ; ) {
      let [m, s1, s2] = [0, 0, 0];
      // Without branches: which way each would go cannot be foreseen.
      for (let i = 0; i < count; i++) {
        const magnitude = magnitudes[i];
        const survives = +(magnitude > delta + rounding);
        const excess = (magnitude - delta) * survives;
        magnitudes[m] = magnitude;
        places[m] = places[i];
        m += survives;
        s1 += excess;
        s2 += excess * excess;
      }
      const spread = m * s2 - s1 * s1;
      // No threshold parts magnitudes that are equal, so they all stay.
      const areTied = spread <= 1e-13 * s1 * s1;
      if (m <= limit || s1 * s1 <= limit * s2 || areTied) return { count: m, delta };
      const next = delta + (s1 - Math.sqrt((limit * spread) / (m - limit))) / m;
      if (!(next > delta) || (m === count && delta > least)) return { count: m, delta };
      count = m;
      delta = next;
      rounding = (1e-13 * s1) / m;
    }
  }
}
