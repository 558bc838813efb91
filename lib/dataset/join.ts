import { InputError, type Warning } from "../core/errors.js";
import { counted, examples, quoted } from "../core/words.js";
import { type Axis, type Labels, sameIds } from "../formats/labeled-matrix.js";

export interface Side {
  readonly name: string;
  readonly labels: Labels;
}

export interface Join {
  /** Those that every side has, in the first side's order and spelling. */
  readonly ids: readonly string[];
  /** For each side, where it holds them; undefined if it holds just these, in this order. */
  readonly indices: readonly (Int32Array | undefined)[];
  readonly warnings: readonly Warning[];
}

const ABSENT = -1;

export function joinById(sides: readonly Side[], axis: Axis): Join {
  assertJoinable(sides, axis);
  const { ids } = sides[0].labels;
  if (sides.every(({ labels }) => sameIds(labels.ids, ids))) {
    return { ids, indices: sides.map(() => undefined), warnings: [] };
  }

  const warnings: Warning[] = [];
  const matches = sides.map(({ name, labels }) => {
    const positions = positionsIn(labels.ids, ids);
    const recased = matchIgnoringCase(positions, labels.ids, ids, name, axis);
    if (recased > 0) {
      const message = `${counted(recased, `${axis} ID`)} of ${quoted(name)} matched only when letter case was ignored.`;
      warnings.push({ code: "CASE_IGNORED", message });
    }
    return positions;
  });
  const common = Int32Array.from(ids.keys()).filter((i) => matches.every((at) => at[i] !== ABSENT));
  if (common.length === 0) throw nothingInCommon(sides, axis, "They have no IDs in common.");

  const indices = matches.map((positions, side) => {
    const index = common.map((i) => positions[i]);
    const whole = index.length === sides[side].labels.ids.length;
    return whole && index.every((position, i) => position === i) ? undefined : index;
  });
  return { ids: Array.from(common, (i) => ids[i]), indices, warnings };
}

/** Positions mean nothing against names, or against the positions of a longer list. */
function assertJoinable(sides: readonly Side[], axis: Axis): void {
  const unnamed = sides.filter(({ labels }) => !labels.locate);
  if (unnamed.length === 0) return;
  const size = unnamed[0].labels.ids.length;
  if (sides.every(({ labels }) => !labels.locate && labels.ids.length === size)) return;
  const problem = `Blocks without ${axis} IDs (${examples(unnamed.map(({ name }) => name))}) join only with each other, by equal size.`;
  throw nothingInCommon(sides, axis, problem);
}

function positionsIn(own: readonly string[], wanted: readonly string[]): Int32Array {
  const positions = new Int32Array(wanted.length);
  if (sameIds(own, wanted)) return positions.map((_, i) => i);
  const positionOf = new Map<string, number>();
  for (let i = 0; i < own.length; i++) positionOf.set(own[i], i);
  return positions.map((_, i) => positionOf.get(wanted[i]) ?? ABSENT);
}

/** Pairs up the IDs left over on both sides that differ only in letter case. Returns how many. */
function matchIgnoringCase(
  positions: Int32Array,
  own: readonly string[],
  wanted: readonly string[],
  block: string,
  axis: Axis,
): number {
  if (!positions.includes(ABSENT)) return 0;
  const taken = new Uint8Array(own.length);
  for (const position of positions) if (position !== ABSENT) taken[position] = 1;
  const ownLeft = groupByLowerCase(own, (i) => !taken[i]);

  let matched = 0;
  for (const [key, seekers] of groupByLowerCase(wanted, (i) => positions[i] === ABSENT)) {
    const found = ownLeft.get(key);
    if (!found) continue;
    if (seekers.length + found.length > 2) {
      const spellings = [...seekers.map((i) => wanted[i]), ...found.map((i) => own[i])];
      throw new InputError(
        "DUPLICATE_ID",
        `The ${axis} IDs ${examples(spellings)} differ only in letter case, so they pair up in more than one way.`,
        "Spell each ID the same in every block.",
        { block },
      );
    }
    positions[seekers[0]] = found[0];
    matched++;
  }
  return matched;
}

function groupByLowerCase(
  ids: readonly string[],
  include: (index: number) => boolean,
): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  ids.forEach((id, i) => {
    if (!include(i)) return;
    const key = id.toLowerCase();
    if (!groups.get(key)?.push(i)) groups.set(key, [i]);
  });
  return groups;
}

function nothingInCommon(sides: readonly Side[], axis: Axis, problem: string): InputError {
  const holdings = sides.map(({ name, labels: { ids, locate } }) => {
    const shown = locate ? examples(ids) : "no IDs";
    return `${name} has ${counted(ids.length, axis)} (${shown})`;
  });
  return new InputError(
    axis === "sample" ? "NO_COMMON_SAMPLES" : "NO_COMMON_FEATURES",
    `The blocks' ${axis}s cannot be matched: ${holdings.join("; ")}. ${problem}`,
    `Give a ${axis} the same ID in every block (for X.npy, in X.${axis}s.txt), with features in rows.`,
  );
}
