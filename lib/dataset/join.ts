import { InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, examples, quoted } from "../core/words.js";
import { ABSENT, type IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import { allIndices, complementOf, indicesWhere, range } from "../linalg/vector.js";

export interface Side {
  readonly name: string;
  readonly ids: IdList;
}

export interface Join {
  /** Those that every side has, in the first side's order and spelling. */
  readonly ids: IdList;
  /** For each side, where it holds them; undefined if it holds just these, in this order. */
  readonly indices: readonly (Int32Array | undefined)[];
  readonly warnings: readonly Warning[];
}

export async function joinById(sides: readonly Side[], axis: Axis, run: Run): Promise<Join> {
  assertJoinable(sides, axis);
  const { ids } = sides[0];
  if (sides.every((side) => side.ids.equals(ids))) {
    const message = `The blocks have no ${axis} IDs, so their ${axis}s were paired by position. X.npy takes its IDs from X.${axis}s.txt.`;
    const warnings =
      ids.isPositional && sides.length > 1 ? [{ code: "JOINED_BY_POSITION", message }] : [];
    return { ids, indices: sides.map(() => undefined), warnings };
  }

  const matches = await run.quiet().map(sides, async (side) => {
    if (side.ids.equals(ids)) return { positions: allIndices(ids.length), recased: 0 };
    const positions = await ids.positionsIn(side.ids, run);
    return { positions, recased: await matchIgnoringCase(positions, ids, side, axis, run) };
  });
  const common = indicesWhere(ids.length, (i) =>
    matches.every(({ positions }) => positions[i] !== ABSENT),
  );
  if (common.length === 0)
    throw nothingInCommon(
      sides,
      axis,
      `This analysis needs ${axis}s that all blocks share, and there are none.`,
    );

  const indices = matches.map(({ positions }, side) => {
    const index = common.map((i) => positions[i]);
    const whole = index.length === sides[side].ids.length;
    return whole && index.every((position, i) => position === i) ? undefined : index;
  });
  const warnings = matches.flatMap(({ recased }, side) => {
    const message = `${counted(recased, `${axis} ID`)} of ${quoted(sides[side].name)} matched only when letter case was ignored.`;
    return recased > 0 ? [{ code: "CASE_IGNORED", message }] : [];
  });
  return { ids: common.length === ids.length ? ids : ids.pick(common), indices, warnings };
}

/** Positions mean nothing against names, or against the positions of a longer list. */
function assertJoinable(sides: readonly Side[], axis: Axis): void {
  const unnamed = sides.filter(({ ids }) => ids.isPositional);
  const fitsUnnamed = ({ ids }: Side): boolean => ids.isPositional && ids.equals(unnamed[0].ids);
  if (unnamed.length === 0 || sides.every(fitsUnnamed)) return;
  const problem = `Blocks without ${axis} IDs join only with each other, by equal size.`;
  throw nothingInCommon(sides, axis, problem);
}

/** Pairs up the IDs left over on both sides that differ only in letter case. Returns how many. */
async function matchIgnoringCase(
  positions: Int32Array,
  wanted: IdList,
  { name, ids: own }: Side,
  axis: Axis,
  run: Run,
): Promise<number> {
  const seekers = indicesWhere(wanted.length, (i) => positions[i] === ABSENT);
  const spares = complementOf(positions, own.length);
  if (seekers.length === 0 || spares.length === 0) return 0;

  const [sought, offered] = [wanted.pick(seekers), own.pick(spares)];
  const [left, right] = [sought.lowerCased(), offered.lowerCased()];
  const forth = await left.positionsIn(right, run);
  const back = await right.positionsIn(left, run);
  const assertMutual = (there: Int32Array, home: Int32Array, ids: IdList): void => {
    const rival = there.findIndex((partner, i) => partner !== ABSENT && home[partner] !== i);
    if (rival < 0) return;
    throw new InputError(
      "DUPLICATE_ID",
      `The ${axis} IDs ${quoted(ids.at(home[there[rival]]))} and ${quoted(ids.at(rival))} both match a third, in another block, but for letter case.`,
      "Spell each ID the same in every block.",
      { block: name },
    );
  };
  assertMutual(forth, back, sought);
  assertMutual(back, forth, offered);

  const matched = indicesWhere(forth.length, (i) => forth[i] !== ABSENT);
  for (const i of matched) positions[seekers[i]] = spares[forth[i]];
  return matched.length;
}

function nothingInCommon(sides: readonly Side[], axis: Axis, problem: string): InputError {
  const holdings = sides.map(({ name, ids }) => {
    const first = range(Math.min(ids.length, 4)).map((i) => ids.at(i));
    return `${name} has ${counted(ids.length, axis)} (${ids.isPositional ? "no IDs" : examples(first)})`;
  });
  return new InputError(
    axis === "sample" ? "NO_COMMON_SAMPLES" : "NO_COMMON_FEATURES",
    `The blocks' ${axis}s cannot be matched: ${holdings.join("; ")}. ${problem}`,
    `Give a ${axis} the same ID in every block (for X.npy, in X.${axis}s.txt), with features in rows.`,
  );
}
