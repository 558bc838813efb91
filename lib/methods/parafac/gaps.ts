/*
 * The features with missing values. A block has one fill for each feature, so the model's own values
 * are put in here, a band of features at a time. Its rows run through all blocks' samples.
 */

import type { Run } from "../../core/run.js";
import { dot, indicesWhere, mean, range, sum } from "../../core/vector.js";
import { Matrix } from "../../linalg/matrix.js";
import { multiply } from "../../linalg/multiply.js";
import type { FeatureStatistics } from "../../prepare/normalize.js";
import { normalizingMap } from "../../prepare/normalize.js";
import type { PreparedBlocks } from "../method.js";
import { khatriRao, type Model } from "./sweeps.js";
import type { Unfolded } from "./unfolded.js";

const BAND_VALUES = 1 << 19;

/** What a model makes of the gaps, given the values that it was fitted with. */
export interface Filling {
  /** The model's own, in the order of the cells. */
  readonly values: Float64Array;
  /** UUᵀ with those. */
  readonly g: Unfolded;
  /** The sum of their squared distances from the given ones. */
  readonly misfit: number;
  /** With the given ones: these features' rows of C, and their means in each block. */
  readonly factors: Matrix;
  readonly offsets: Matrix;
}

interface Band {
  readonly first: number;
  readonly x: Matrix;
  /** Where its missing values are. */
  readonly cells: Int32Array;
}

export class Gaps {
  private constructor(
    private readonly prepared: PreparedBlocks,
    /** The features. */
    private readonly rows: Int32Array,
    /** Each gap's first value. */
    readonly means: Float64Array,
    /** UUᵀ of the other features. */
    private readonly rest: Unfolded,
    readonly observedSquares: number,
  ) {}

  /** From UUᵀ with each gap at its feature's mean. Undefined if nothing is missing. */
  static async of(prepared: PreparedBlocks, g: Unfolded, run: Run): Promise<Gaps | undefined> {
    const { blocks, sampleIds } = prepared;
    const count = sum(blocks.map(({ report }) => report.imputedValues));
    if (count === 0) return undefined;
    const moments = await run.mapSerial(blocks, ({ x }) =>
      x.mapped({}).filled(undefined).moments(run),
    );
    const rows = indicesWhere(blocks[0].featureIds.length, (i) =>
      moments.some(({ missing }) => missing[i] > 0),
    );

    const means = new Float64Array(count);
    let [rest, used] = [g, 0];
    for await (const { first, x, cells } of bandsOf(prepared, rows, run)) {
      for (const cell of cells) {
        const [i, t] = [
          Math.floor(cell / x.columns),
          Math.floor((cell % x.columns) / sampleIds.length),
        ];
        x.data[cell] = means[used++] =
          blocks[t].statistics.normalize === "none"
            ? blocks[t].statistics.means[rows[first + i]]
            : 0;
      }
      rest = await rest.plus(x, -1, run);
    }
    const filled = means.subarray(0, used);
    return new Gaps(prepared, rows, filled, rest, sum(g.totals) - dot(filled, filled));
  }

  async fill(given: Float64Array, { a, b, f }: Model, run: Run): Promise<Filling> {
    const k = khatriRao(a, b);
    const values = new Float64Array(given.length);
    const factors = new Matrix(this.rows.length, a.columns);
    const offsets = new Matrix(this.rows.length, a.rows);
    let [g, misfit, used] = [this.rest, 0, 0];
    for await (const { first, x, cells } of bandsOf(this.prepared, this.rows, run)) {
      for (let at = 0; at < cells.length; at++) x.data[cells[at]] = given[used + at];
      offsets.data.set(this.center(x), first * a.rows);
      const c = await multiply(x, f, run);
      factors.data.set(c.data, first * c.columns);
      for (const cell of cells) {
        const fitted = dot(c.row(Math.floor(cell / x.columns)), k.row(cell % x.columns));
        misfit += (fitted - x.data[cell]) ** 2;
        values[used] = given[used++] + fitted - x.data[cell];
        x.data[cell] = fitted;
      }
      this.center(x);
      g = await g.plus(x, 1, run);
    }
    return { values, g, misfit, factors, offsets };
  }

  /** Overwrites these features' loadings in block t, and gives its statistics with their means, as the filling has them. */
  async amend(
    t: number,
    loadings: Matrix,
    { factors, offsets }: Filling,
    weights: Float64Array,
    run: Run,
  ): Promise<FeatureStatistics> {
    const { statistics } = this.prepared.blocks[t];
    const { scale } = normalizingMap(statistics);
    const means = statistics.means.slice();
    await run.inPieces(this.rows.length, 20 * factors.columns, (first, end) => {
      for (let i = first; i < end; i++) {
        const row = this.rows[i];
        loadings.row(row).set(factors.row(i).map((c, r) => c * weights[r]));
        means[row] += offsets.get(i, t) / (scale?.[row] || 1);
      }
    });
    return { ...statistics, means };
  }

  /** A feature's mean moves with its filled values. Centres it again in each block, and gives what was subtracted. */
  private center({ data }: Matrix): Float64Array {
    const { sampleIds, blocks } = this.prepared;
    const samples = sampleIds.length;
    const means = new Float64Array(data.length / samples);
    for (let part = 0; part < means.length; part++) {
      if (blocks[part % blocks.length].statistics.normalize === "none") continue;
      const values = data.subarray(part * samples, (part + 1) * samples);
      means[part] = mean(values);
      for (let j = 0; j < samples; j++) values[j] -= means[part];
    }
    return means;
  }
}

async function* bandsOf(
  { blocks, sampleIds }: PreparedBlocks,
  rows: Int32Array,
  run: Run,
): AsyncGenerator<Band> {
  const height = Math.ceil(BAND_VALUES / (blocks.length * sampleIds.length));
  for (const first of range(Math.ceil(rows.length / height)).map((band) => band * height)) {
    const parts = await run.mapSerial(blocks, ({ x }) =>
      x
        .filled(undefined)
        .pickRows(rows.subarray(first, first + height))
        .read(run),
    );
    const x = Matrix.fromBlocks([parts]);
    yield { first, x, cells: indicesWhere(x.data.length, (at) => Number.isNaN(x.data[at])) };
  }
}
