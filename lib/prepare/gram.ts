/* XᵀX over the samples. With many samples it is never formed: its products are passes, and its eigenvectors come from the features' side. */

import type { Run } from "../core/run.js";
import { allIndices, inverseRoot, range, sum } from "../core/vector.js";
import type { CompressedBlock } from "../linalg/compressed-block.js";
import { compressedBlockOf } from "../linalg/compressed-block.js";
import { eigen, numericalRank } from "../linalg/eigen.js";
import { gramEigen } from "../linalg/gram-eigen.js";
import type { LeadingEigen } from "../linalg/lanczos.js";
import { lanczos } from "../linalg/lanczos.js";
import { Matrix } from "../linalg/matrix.js";
import { gram, multiply } from "../linalg/multiply.js";
import { seededRandom } from "../stats/random.js";
import type { DataMatrix } from "./data-matrix.js";
import { gramOf } from "./scatter.js";

/** The side of the largest Gram matrix that is formed by choice. */
export const LARGEST_SIDE = 3000;
/** Up to here, a Gram matrix over the samples is cheap however few the features. */
const FEW_SAMPLES = 1000;
const PASSES_WORTH_A_COPY = 16;
/** Lanczos carries so many vectors beyond those that it must find. */
const SPARE_VECTORS = 16;
/** A block that is too large to compress without loss keeps twice the directions that are needed, and at least these. */
const LEAST_KEPT = 48;
const VALUES_HELD = 1 << 23;

export function hasManySamples(samples: number, features: number): boolean {
  return samples > LARGEST_SIDE || (samples > FEW_SAMPLES && 2 * features <= samples);
}

/** Of blocks that stand one above the other. */
export class Gram {
  private passes = 0;

  private constructor(
    readonly features: number,
    readonly trace: number,
    private parts: readonly DataMatrix[],
    readonly matrix?: Matrix,
  ) {}

  static held(matrix: Matrix, features: number): Gram {
    return new Gram(features, matrix.trace(), [], matrix);
  }

  static implicit(x: DataMatrix, trace: number): Gram {
    return new Gram(x.rows, trace, [x]);
  }

  static async of(x: DataMatrix, isHeld: boolean, run: Run): Promise<Gram> {
    return isHeld
      ? Gram.held(await gramOf(x, run), x.rows)
      : Gram.implicit(x, await x.sumOfSquares(run));
  }

  static sum(grams: readonly Gram[]): Gram {
    const features = sum(grams.map((own) => own.features));
    const held = grams.flatMap(({ matrix }) => matrix ?? []);
    if (held.length > 0) return Gram.held(Matrix.sum(held), features);
    return new Gram(
      features,
      sum(grams.map(({ trace }) => trace)),
      grams.flatMap(({ parts }) => parts),
    );
  }

  scaled(factor: number): Gram {
    const parts = this.parts.map((x) =>
      x.scaledRows(new Float64Array(x.rows).fill(Math.sqrt(factor))),
    );
    return new Gram(this.features, this.trace * factor, parts, this.matrix?.scaled(factor));
  }

  async times(b: Matrix, run: Run): Promise<Matrix> {
    if (this.matrix) return multiply(this.matrix, b, run.quiet());
    if (++this.passes === PASSES_WORTH_A_COPY)
      this.parts = await run.quiet().mapSerial(this.parts, (x, quiet) => x.heldIfSmall(quiet));
    return Matrix.sum(await run.mapSerial(this.parts, (x, part) => x.gramTimes(b, part)));
  }

  /** At least `count` leading pairs, if it has that rank. With many features too, only the `needed` ones converge. */
  async eigen(count: number, run: Run, needed: number = count): Promise<LeadingEigen> {
    const { matrix, features, parts } = this;
    if (matrix)
      return {
        ...(await gramEigen(matrix, features, run, Math.min(count, matrix.rows))),
        resolved: count,
      };
    if (features > LARGEST_SIDE) {
      const { normal } = seededRandom(1);
      const start = Matrix.build(parts[0].columns, count + SPARE_VECTORS, normal);
      return lanczos((b, part) => this.times(b, part), start, needed, run);
    }
    // With XXᵀ = UΛUᵀ, they are XᵀU·Λ^(−1/2).
    const { values, vectors } = await eigen(
      await featureGram(parts, run.part(0, 2)),
      run.quiet(),
      Math.min(count, features),
    );
    const weights = vectors
      .scaleColumns(values.map(inverseRoot))
      .splitRows(parts.map(({ rows }) => rows));
    const images = await run
      .part(1, 2)
      .mapSerial(parts, (x, part, t) => x.transposedTimes(weights[t], part));
    return { values, vectors: Matrix.sum(images), resolved: count };
  }

  /** Without loss where that fits, and else to its leading directions, of which so many are `needed`. */
  async compressed(needed: number, run: Run): Promise<CompressedBlock> {
    const { matrix, features, parts } = this;
    if (matrix) return compressedBlockOf(matrix, features, run);
    const isWhole = features <= LARGEST_SIDE && features * parts[0].columns <= VALUES_HELD;
    const { values, vectors } = await this.eigen(
      isWhole ? features : Math.max(LEAST_KEPT, 2 * needed),
      run,
      needed,
    );
    const kept = range(Math.min(numericalRank(values), vectors.columns));
    const lift = vectors.pickColumns(kept).scaleColumns(values.map(inverseRoot));
    // Q = X·lift is orthonormal even where the vectors have not converged, and QᵀX is then still exact.
    const quiet = run.quiet();
    const profiles = await this.times(lift, quiet);
    const axes = (await eigen(await gram(profiles, quiet), quiet)).vectors;
    return {
      matrix: (await multiply(profiles, axes, quiet)).transposed(),
      lift: await multiply(lift, axes, quiet),
    };
  }
}

/** Held ones side by side, since each takes one thread. The others' passes take all, and much memory. */
export function compressedAll(
  grams: readonly Gram[],
  needed: readonly number[],
  run: Run,
): Promise<CompressedBlock[]> {
  const step = (own: Gram, part: Run, t: number): Promise<CompressedBlock> =>
    own.compressed(needed[t], part);
  return grams[0].matrix
    ? run.quiet().map(grams, step)
    : run.stage("eigenvectors").mapSerial(grams, step);
}

/** XXᵀ of the blocks stacked. `rescale` may change each band of samples first, in place. */
export async function featureGram(
  xs: readonly DataMatrix[],
  run: Run,
  rescale?: (band: Matrix) => void,
): Promise<Matrix> {
  const [features, samples] = [sum(xs.map(({ rows }) => rows)), xs[0].columns];
  const bands = Math.ceil((features * samples) / VALUES_HELD);
  let total = new Matrix(features, features);
  await run.mapSerial(range(bands), async (b, part) => {
    const columns = allIndices(samples).subarray(
      (b * samples) / bands,
      ((b + 1) * samples) / bands,
    );
    const parts = await part
      .quiet()
      .mapSerial(xs, (x, quiet) => x.pickColumns(columns).read(quiet));
    const band = parts.length > 1 ? Matrix.fromBlocks(parts.map((own) => [own])) : parts[0];
    rescale?.(band);
    total = total.plus(await multiply(band, band, part, { transposeB: true }));
  });
  return total;
}
