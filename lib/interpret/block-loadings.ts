import type { IdList } from "../formats/id-list.js";
import type { Matrix } from "../linalg/matrix.js";
import type { BlockFit } from "../methods/decomposition.js";
import type { Loci } from "./loci.js";

export interface BlockFeatures {
  readonly name: string;
  readonly ids: IdList;
  /** Its features had no IDs, and go by their positions. */
  readonly isUnnamed: boolean;
  /** Where a manifest has its features. */
  readonly loci?: Loci;
}

/** A block's loadings, or one slice of the source tensor. */
export interface BlockLoadings extends BlockFeatures {
  readonly loadings: Matrix;
  /** The blocks that it comes from: itself, or for a slice all of them. */
  readonly origins: readonly BlockFit[];
}
