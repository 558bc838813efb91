import { codeOf, InputError, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, firstDisplaced, indicesWhere, range, within } from "../core/vector.js";
import { counted, examples, optionName } from "../core/words.js";
import { ABSENT, IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import { cleanestSpelling, ID_RULES } from "./id-rules.js";
import { type Match, matchIds, pairsTwoWays, type Side } from "./match-ids.js";

export type { Side };

export interface Join {
  /** Those that every side has, in the first side's order. Features have its spelling too. */
  readonly ids: IdList;
  /** For each side, where it holds them; undefined if it holds just these, in this order. */
  readonly indices: readonly (Int32Array | undefined)[];
  readonly warnings: readonly Warning[];
}

export const NO_JOIN: Join = { ids: IdList.of([]), indices: [], warnings: [] };

export async function joinById(sides: readonly Side[], axis: Axis, run: Run): Promise<Join> {
  assertJoinable(sides, axis);
  const { ids } = sides[0];
  if (sides.every((side) => side.ids.equals(ids))) {
    const message = `The blocks have no ${axis} IDs, so their ${axis}s were paired by position. X.npy takes its IDs from X.${axis}s.txt.`;
    const warnings =
      ids.isPositional && sides.length > 1 ? [{ code: "JOINED_BY_POSITION", message }] : [];
    return { ids, indices: sides.map(() => undefined), warnings };
  }

  const matches = await run.quiet().map(sides, async (side): Promise<Match> => {
    if (!side.ids.equals(ids)) return matchIds(ids, side, axis, run);
    return { positions: allIndices(ids.length), byRule: new Map(), warnings: [] };
  });
  assertUnambiguousIds(sides, matches, axis);
  const gapped = matches.filter(({ positions }) => positions.includes(ABSENT));
  const common =
    gapped.length === 0
      ? allIndices(ids.length)
      : indicesWhere(ids.length, (i) => gapped.every(({ positions }) => positions[i] !== ABSENT));
  if (common.length === 0)
    throw nothingInCommon(
      sides,
      axis,
      `This analysis needs ${axis}s that all blocks share, and there are none.`,
    );

  const indices = matches.map(({ positions }, side) => {
    const index = gapped.length > 0 ? (within(positions, common) as Int32Array) : positions;
    return index.length === sides[side].ids.length && firstDisplaced(index) < 0 ? undefined : index;
  });
  const warnings = matches.flatMap((match) => match.warnings);
  if (axis === "sample" && warnings.length > 0) {
    const cleanest = Array.from(common, (i) =>
      cleanestSpelling(sides.map((side, t) => side.ids.at(matches[t].positions[i]))),
    );
    // Two aliquots that were paired apart would share their short barcode.
    if (new Set(cleanest).size === cleanest.length)
      return { ids: IdList.of(cleanest), indices, warnings };
  }
  return { ids: common.length === ids.length ? ids : ids.pick(common), indices, warnings };
}

/** Undefined where they have nothing in common. */
export function joinIfShared(
  sides: readonly Side[],
  axis: Axis,
  run: Run,
): Promise<Join | undefined> {
  return joinById(sides, axis, run).catch((error: unknown) => {
    if (!`${codeOf(error)}`.startsWith("NO_COMMON_")) throw error;
    return undefined;
  });
}

/** Positions mean nothing against names, or against the positions of a longer list. */
function assertJoinable(sides: readonly Side[], axis: Axis): void {
  const unnamed = sides.filter(({ ids }) => ids.isPositional);
  const fitsUnnamed = ({ ids }: Side): boolean => ids.isPositional && ids.equals(unnamed[0].ids);
  if (unnamed.length === 0 || sides.every(fitsUnnamed)) return;
  const problem = `Blocks without ${axis} IDs join only with each other, by equal size.`;
  throw nothingInCommon(sides, axis, problem);
}

/** CD4+ in one block and CD4- in another must not meet through the first block's "CD4.". */
function assertUnambiguousIds(sides: readonly Side[], matches: readonly Match[], axis: Axis): void {
  for (const rule of ID_RULES.filter(({ isOneWay }) => isOneWay)) {
    const users = range(sides.length).filter((t) => matches[t].byRule.has(rule));
    if (users.length < 2) continue;
    const spelling = (t: number, i: number): string => sides[t].ids.at(matches[t].positions[i]);
    // Zero is the first side, which needs no rule.
    const firstUser = new Int32Array(sides[0].ids.length);
    for (const t of users) {
      for (const i of matches[t].byRule.get(rule) ?? []) {
        firstUser[i] ||= t;
        if (firstUser[i] === t || spelling(firstUser[i], i) === spelling(t, i)) continue;
        const rivals = [spelling(firstUser[i], i), spelling(t, i), spelling(0, i)] as const;
        throw pairsTwoWays(rivals, rule, axis, { block: sides[t].name });
      }
    }
  }
}

/** Such as `blood has 20 samples ("s1", "s2", "s3", …)`. */
export function describeSide({ name, ids }: Side, axis: Axis): string {
  const first = range(Math.min(ids.length, 4)).map((i) => ids.at(i));
  return `${name} has ${counted(ids.length, axis)} (${ids.isPositional ? "no IDs" : examples(first)})`;
}

function nothingInCommon(sides: readonly Side[], axis: Axis, problem: string): InputError {
  const holdings = sides.map((side) => describeSide(side, axis));
  const sheet =
    axis === "sample" ? `, or pair them by a sample sheet with ${optionName("samples")}` : "";
  return new InputError(
    axis === "sample" ? "NO_COMMON_SAMPLES" : "NO_COMMON_FEATURES",
    `The blocks' ${axis}s cannot be matched: ${holdings.join("; ")}. ${problem}`,
    `Give a ${axis} the same ID in every block (for X.npy, in X.${axis}s.txt)${sheet}. If a file has samples in rows, set ${optionName("orientation")}.`,
  );
}
