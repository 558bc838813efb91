/* The sets that a component is enriched for. */

import { brief, printable } from "../../core/words.js";
import { isSignificant, SIGNIFICANT, type Tested } from "../../interpret/significance.js";
import {
  category,
  type Figure,
  quantity,
  records,
  rule,
  SHAPES,
  strengthOf,
  TIP,
} from "../figure.js";

/** The rows are the strongest first. */
export function enrichmentPlot(
  id: string,
  title: string,
  rows: readonly (Tested & { readonly set: string; readonly block: string })[],
  blocks: readonly string[],
): Figure | undefined {
  if (!rows.some(isSignificant)) return undefined;
  const sets = [...new Set(rows.map(({ set }) => printable(set)))];
  const points = rows.map(({ set, block, qValue }) => ({
    set: printable(set),
    block,
    value: Number(strengthOf(qValue).toFixed(2)),
    tip: printable(`${set} in ${block}: q = ${brief(qValue)}`),
  }));
  return {
    id,
    title,
    caption: `Right of the dashed line, the false discovery rate (q) is under ${SIGNIFICANT}.`,
    spec: {
      width: 300,
      height: Math.max(44, 20 * sets.length),
      layer: [
        {
          ...records(points),
          mark: { type: "point", size: 70 },
          encoding: {
            x: quantity("value", "−log₁₀ q"),
            y: category("set", null, sets, { axis: { labelLimit: 330, grid: true } }),
            color: category("block", null, blocks),
            shape: category("block", null, blocks, { scale: { range: SHAPES } }),
            ...TIP,
          },
        },
        rule("x", strengthOf(SIGNIFICANT)),
      ],
    },
  };
}
