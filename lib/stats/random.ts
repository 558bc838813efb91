import { createHash } from "node:crypto";
import { randomNormal } from "d3-random";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import type { Run } from "../core/run.js";
import { allIndices } from "../core/vector.js";

export interface Random {
  /** In [0, 1). */
  uniform(): number;
  normal(): number;
  /** One of 0, 1, …, count − 1. */
  below(count: number): number;
}

type Generator = ReturnType<typeof xoroshiro128plus>;

function generatorOf(seed: number): Generator {
  const generator = xoroshiro128plus(seed);
  // Neighbouring seeds start out with nearly the same numbers.
  generator.jump();
  return generator;
}

export function seededRandom(seed: number): Random {
  const generator = generatorOf(seed);
  const uniform = (): number => uniformFloat64(generator);
  const below = (count: number): number => uniformInt(generator, 0, count - 1);
  return { uniform, below, normal: randomNormal.source(uniform)() };
}

/** For inner loops: one step of the generator for each draw, whose chances are even to within 2⁻³². */
export class QuickRandom {
  private readonly generator: Generator;

  constructor(seed: number) {
    this.generator = generatorOf(seed);
  }

  /** One of 0, 1, …, count − 1. */
  below(count: number): number {
    return ((this.generator.next() >>> 0) * 2 ** -32 * count) | 0;
  }

  /** Of mean 0. */
  fillNormal(values: Float64Array, deviation: number): void {
    const normal = randomNormal.source(() => (this.generator.next() >>> 0) * 2 ** -32)(
      0,
      deviation,
    );
    for (let i = 0; i < values.length; i++) values[i] = normal();
  }
}

/** A seed for one part of a larger draw, from the names and numbers that tell it from the others. */
export function derivedSeed(...keys: readonly (string | number)[]): number {
  return createHash("sha256").update(keys.join()).digest().readUInt32BE() >>> 1;
}

/** As `IdList.order`, for a few IDs. */
export function idOrder(ids: readonly string[]): Int32Array {
  return allIndices(ids.length).sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
}

export type Chooser = Pick<Random, "below">;

/** A random permutation, which pairs the same IDs wherever `order` finds them. */
export function permutation(order: Int32Array, random: Chooser): Int32Array {
  const result = new Int32Array(order.length);
  shuffleIn(result, order, random, 0, order.length);
  return result;
}

/** The same, of as many as a genome has features. */
export async function longPermutation(
  order: Int32Array,
  random: Chooser,
  run: Run,
): Promise<Int32Array> {
  const result = new Int32Array(order.length);
  await run.inPieces(order.length, 64, (first, end) =>
    shuffleIn(result, order, random, first, end),
  );
  return result;
}

function shuffleIn(
  result: Int32Array,
  order: Int32Array,
  { below }: Chooser,
  first: number,
  end: number,
): void {
  for (let i = first; i < end; i++) {
    const other = order[below(i + 1)];
    result[order[i]] = result[other];
    result[other] = order[i];
  }
}
