/* Seeded random numbers, and matrices of them. */

import { createHash } from "node:crypto";
import { randomGamma, randomNormal, randomPoisson } from "d3-random";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { dsyevd, Matrix } from "tensomics/linalg";

export class Draws {
  readonly uniform: () => number;
  readonly normal: () => number;

  /** Any text is a seed. */
  constructor(seed: string) {
    const generator = xoroshiro128plus(createHash("sha256").update(seed).digest().readInt32BE());
    generator.jump();
    this.uniform = () => ((generator.next() >>> 0) + 0.5) * 2 ** -32;
    this.normal = randomNormal.source(this.uniform)();
  }

  /** Of mean 1. */
  gamma(shape: number): () => number {
    return randomGamma.source(this.uniform)(shape, 1 / shape);
  }

  poisson(): (mean: number) => number {
    const withMean = randomPoisson.source(this.uniform);
    return (mean) => withMean(mean)();
  }

  list(count: number, draw: (index: number) => number = this.normal): number[] {
    return Array.from({ length: count }, (_, i) => draw(i));
  }

  normals(rows: number, columns: number): Matrix {
    return Matrix.build(rows, columns, this.normal);
  }

  /** Columns of mean 0 and mean square 1 that are exactly uncorrelated. */
  async uncorrelated(rows: number, columns: number): Promise<Matrix> {
    const drawn = this.normals(rows, columns);
    const means = Matrix.build(1, rows, () => 1 / rows).times(drawn);
    const centred = drawn.map((x, _, k) => x - means.get(0, k));
    const { values, vectors } = await dsyevd(centred.transposedTimes(centred));
    const whitening = vectors.copy().scaleColumns(values.map((value) => Math.sqrt(rows / value)));
    return centred.times(whitening.timesTransposed(vectors));
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const keyed = items.map((item) => ({ item, key: this.uniform() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}
