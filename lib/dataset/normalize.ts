import { columnCount } from "../native/storage.js";
import type { CompleteBlock } from "./missing.js";
import type { Preparation } from "./options.js";

/** Changes only the view: each chunk is normalised as a pass loads it. */
export function normalized(block: CompleteBlock, how: Preparation["normalize"]): CompleteBlock {
  if (how === "none") return block;
  const centered = { ...block.view, center: block.means };
  if (how === "center") return { ...block, view: centered };
  const degrees = columnCount(centered) - 1;
  // A constant feature becomes all zeros.
  const scale = block.squares.map((squares) =>
    squares > 0 ? Math.sqrt(degrees) / Math.sqrt(squares) : 0,
  );
  return { ...block, view: { ...centered, scale } };
}
