/* The memory that a method needs, worked out before any pass. */

import { assertFitsBudget } from "../core/budget.js";
import type { Place } from "../core/errors.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, grouped } from "../core/words.js";
import { LARGEST_SIDE } from "./gram.js";

/** LAPACK's eigensolver counts its workspace in 32 bits. */
const MAX_SAMPLES = 32_766;

/** A feature's moments, scale and place, in each block. */
const VALUES_PER_FEATURE = 8;
/** The rows that a thread holds of each block, twice over. */
const CHUNK_ROWS = { forGram: 256, wide: 16 };

export interface FitSize {
  readonly blocks: number;
  readonly samples: number;
  /** Of all blocks together. */
  readonly features: number;
  readonly components: number;
  /** The samples, or 0 where they are too many for a matrix over them. */
  readonly side: number;
}

export interface Footprint {
  /** Starts a sentence. */
  readonly name: string;
  /** How many doubles it holds at its peak. The factors are fitted to peak resident memory, so they allow for garbage. */
  readonly values: (shape: FitSize) => number;
  /** The side of the largest matrix that it decomposes; by default, `side`. */
  readonly side?: (shape: FitSize) => number;
}

/** Where RMT is to choose the components, this is called with 1, and again when they are known. */
export function assertFits(
  size: Omit<FitSize, "components">,
  { name, values, side }: Footprint,
  components: number,
  place: Place,
  run: Run,
): void {
  const shape = { ...size, components };
  const largest = side?.(shape) ?? shape.side;
  if (largest > MAX_SAMPLES) {
    const most = Math.floor((MAX_SAMPLES * shape.samples) / largest);
    throw new InputError(
      "LIMIT_EXCEEDED",
      `There are ${counted(shape.samples, "sample")}, and ${name} of ${counted(shape.blocks, "block")} takes at most ${grouped(most)}.`,
      "Use fewer samples, or another method or setting; and check that features are in rows.",
      place,
    );
  }
  const bytesFor = ({
    sample: samples,
    feature: features,
    component: components,
  }: Record<string, number>): number =>
    8 *
    (values({ ...shape, samples, features, components, side: shape.side && samples }) +
      VALUES_PER_FEATURE * features +
      run.threads * CHUNK_ROWS[shape.side > 0 ? "forGram" : "wide"] * shape.blocks * samples);
  assertFitsBudget(
    run,
    name,
    { sample: shape.samples, feature: shape.features, component: components },
    bytesFor,
  );
}

/** Each block's Gram matrix, a partial sum of it, and what the eigensolver needs. With many samples, those are the count's, beside the leading vectors. */
export function gramValues({ blocks, samples, features, components, side }: FitSize): number {
  if (side > 0) return (4 * blocks + 3) * side ** 2;
  const ofCount =
    features <= LARGEST_SIDE ? 7 * features ** 2 : (4 * blocks + 3) * LARGEST_SIDE ** 2;
  return ofCount + (4 * blocks + 8) * samples * Math.min(features, 2 * components + 64);
}
