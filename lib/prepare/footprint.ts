/* The memory that a method needs, worked out before any pass. */

import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { sum } from "../core/vector.js";
import { counted, grouped } from "../core/words.js";
import type { Selection } from "./select.js";

/** LAPACK's eigensolver counts its workspace in 32 bits. */
const MAX_SAMPLES = 32_766;

/** A feature's moments, scale and place, in each block. */
const VALUES_PER_FEATURE = 8;
/** The rows that a thread holds of each block, twice over. */
const CHUNK_ROWS = 256;

export interface FitSize {
  readonly blocks: number;
  readonly samples: number;
  /** Of all blocks together. */
  readonly features: number;
  readonly components: number;
}

export interface Footprint {
  /** Starts a sentence. */
  readonly name: string;
  /** How many doubles it holds at its peak. The factors are fitted to peak resident memory, so they allow for garbage. */
  readonly values: (shape: FitSize) => number;
  /** The side of the largest matrix that it decomposes; by default, the samples. */
  readonly side?: (shape: FitSize) => number;
}

/** Where RMT is to choose the components, this is called with 1, and again when they are known. */
export function assertFits(
  { blocks, sampleIds }: Selection,
  { name, values, side }: Footprint,
  components: number,
  run: Run,
): void {
  const shape = {
    blocks: blocks.length,
    samples: sampleIds.length,
    features: sum(blocks.map(({ featureIds }) => featureIds.length)),
    components,
  };
  const largest = side?.(shape) ?? shape.samples;
  if (largest > MAX_SAMPLES) {
    const most = Math.floor((MAX_SAMPLES * shape.samples) / largest);
    throw new InputError(
      "LIMIT_EXCEEDED",
      `There are ${counted(shape.samples, "sample")}, and ${name} of ${counted(shape.blocks, "block")} takes at most ${grouped(most)}.`,
      "Use fewer samples, or MCIA; and check that features are in rows.",
      blocks[0].source.place,
    );
  }
  const bytesFor = ({
    sample: samples,
    feature: features,
    component: components,
  }: Record<string, number>): number =>
    8 *
    (values({ ...shape, samples, features, components }) +
      VALUES_PER_FEATURE * features +
      run.threads * CHUNK_ROWS * shape.blocks * Math.min(samples, MAX_SAMPLES));
  assertFitsBudget(
    run,
    name,
    { sample: shape.samples, feature: shape.features, component: components },
    bytesFor,
  );
}

/** Each block's Gram matrix, a partial sum of it, and what the eigensolver needs. */
export function gramValues({ blocks, samples }: FitSize): number {
  return (4 * blocks + 3) * samples ** 2;
}
