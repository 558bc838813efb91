/* How named blocks form the modes of a tensor: "blood.week4" is one cell of tissue × time. */

import { InputError } from "../../core/errors.js";
import { counted, optionName, quoted } from "../../core/words.js";
import { Matrix } from "../../linalg/matrix.js";

/** A mode that runs across the blocks. */
export interface Axis {
  readonly name: string;
  readonly levels: readonly string[];
}

const SEPARATOR = ".";

/** With one mode, each block is a level. With more, each part of a block's name is. */
export function gridOf(blockNames: readonly string[], modes: readonly string[]): Axis[] {
  if (modes.length === 1) return [{ name: modes[0], levels: blockNames }];
  const pattern = modes.map((mode) => mode.toUpperCase()).join(SEPARATOR);
  const remedy = `Give one block for every combination, named ${pattern}, or change ${optionName("modes")}.`;

  const cells = blockNames.map((block) => {
    const parts = block.split(SEPARATOR);
    if (parts.length === modes.length && !parts.includes("")) return parts;
    const problem = `Its name does not have ${counted(modes.length, "part")}, one for each mode.`;
    throw new InputError("INVALID_OPTION", problem, remedy, { block });
  });
  const axes = modes.map((name, m) => ({
    name,
    levels: [...new Set(cells.map((cell) => cell[m]))],
  }));
  for (const block of blocksOf(axes)) {
    if (blockNames.includes(block)) continue;
    throw new InputError("INVALID_OPTION", `There is no block ${quoted(block)}.`, remedy);
  }
  return axes;
}

/** The blocks' names, with the first mode varying slowest. */
export function* blocksOf([first, ...rest]: readonly Axis[]): Generator<string> {
  for (const level of first.levels) {
    if (rest.length === 0) yield level;
    else for (const tail of blocksOf(rest)) yield `${level}${SEPARATOR}${tail}`;
  }
}

/** How many components each mode keeps: all of them, unless `ranks` says otherwise. */
export function ranksOf(axes: readonly Axis[], ranks: Readonly<Record<string, number>>): number[] {
  const sizes = new Map(axes.map(({ name, levels }) => [name, levels.length]));
  for (const [name, rank] of Object.entries(ranks)) {
    const size = sizes.get(name);
    if (size === undefined) {
      throw new InputError(
        "INVALID_OPTION",
        `${optionName("ranks")} names ${quoted(name)}, which is not one of ${[...sizes.keys()].map(quoted).join(", ")}.`,
        `The rank of the sample mode is ${optionName("components")}.`,
      );
    }
    if (rank > size) {
      const problem = `Mode ${quoted(name)} has ${counted(size, "level")}, fewer than its rank of ${rank}.`;
      throw new InputError("RANK_EXCEEDED", problem, `Lower it in ${optionName("ranks")}.`);
    }
    sizes.set(name, rank);
  }
  return [...sizes.values()];
}

/** One mode's scatter, from that of all blocks: a trace over the other modes. */
export function scatterAlong(axes: readonly Axis[], m: number, between: Matrix): Matrix {
  const size = axes[m].levels.length;
  const step = axes.slice(m + 1).reduce((product, { levels }) => product * levels.length, 1);
  return Matrix.build(size, size, (a, b) => {
    let total = 0;
    for (let t = 0; t < between.rows; t++) {
      if (Math.floor(t / step) % size === a) total += between.get(t, t + (b - a) * step);
    }
    return total;
  });
}
