import { InputError, type Place, type Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices, complementOf, indicesWhere } from "../core/vector.js";
import { counted, quoted } from "../core/words.js";
import { ABSENT, type IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";
import { ID_RULES, type IdRule, respelled } from "./id-rules.js";

export interface Side {
  readonly name: string;
  readonly ids: IdList;
}

export interface Match {
  /** For each wanted ID, where the side has it, or ABSENT. */
  readonly positions: Int32Array;
  /** The wanted IDs that each rule paired. A rule that paired none is not listed. */
  readonly byRule: ReadonlyMap<IdRule, Int32Array>;
  readonly warnings: readonly Warning[];
}

/** Pairs IDs one to one: exactly, and then those left over on both sides by each rule in turn. */
export async function matchIds(
  wanted: IdList,
  side: Side,
  axis: Axis,
  run: Run,
  place: Place = { block: side.name },
): Promise<Match> {
  const positions = await wanted.positionsIn(side.ids, run);
  const byRule = new Map<IdRule, Int32Array>();
  const warnings: Warning[] = [];
  let left = leftovers(wanted, side.ids, positions);
  for (const rule of ID_RULES.filter(({ axes }) => axes.includes(axis))) {
    if (!left) break;
    const { seekers, spares, sought, offered } = left;
    const refuse = (rivals: Rivals): InputError => pairsTwoWays(rivals, rule, axis, place);
    const partners = await partnersBy(rule, sought, offered, refuse, run);
    const found = indicesWhere(partners.length, (i) => partners[i] !== ABSENT);
    if (found.length === 0) continue;

    for (const i of found) positions[seekers[i]] = spares[partners[i]];
    byRule.set(
      rule,
      found.map((i) => seekers[i]),
    );
    const example = `${quoted(offered.at(partners[found[0]]))} with ${quoted(sought.at(found[0]))}`;
    const message = `${counted(found.length, `${axis} ID`)} of ${quoted(side.name)} can be paired only ${rule.how}, such as ${example}.`;
    warnings.push({ code: rule.code, message });
    left = leftovers(wanted, side.ids, positions);
  }
  return { positions, byRule, warnings };
}

/**
 * Visits each ID that an entry of a user's list names, perhaps more than once. An entry may name several,
 * such as a probe's replicates, but one that is spelt exactly as an ID, or is settled, means no other.
 */
export async function findListed(
  list: IdList,
  ids: IdList,
  axis: Axis,
  visit: (id: number, entry: number) => void,
  run: Run,
  isSettled?: Uint8Array,
): Promise<void> {
  const isUsed = new Uint8Array(list.length);
  const unused = (): Int32Array => indicesWhere(list.length, (i) => !isUsed[i] && !isSettled?.[i]);
  const pair = async (own: IdList, entries: Int32Array, listed: IdList): Promise<void> => {
    const [forth, back] = await Promise.all([
      own.positionsIn(listed, run),
      listed.positionsIn(own, run),
    ]);
    for (let i = 0; i < forth.length; i++) if (forth[i] !== ABSENT) visit(i, entries[forth[i]]);
    for (let i = 0; i < back.length; i++) {
      if (back[i] === ABSENT) continue;
      isUsed[entries[i]] = 1;
      if (forth[back[i]] !== i) visit(back[i], entries[i]);
    }
  };
  await pair(ids, allIndices(list.length), list);
  for (const { keys, isOneWay } of ID_RULES.filter(({ axes }) => axes.includes(axis))) {
    const entries = unused();
    if (entries.length === 0) return;
    const listed = list.pick(entries);
    const [ownKeys, listedKeys] = [respelled(ids, keys), respelled(listed, keys)];
    if (ownKeys === ids && listedKeys === listed) continue;
    await pair(ownKeys, entries, isOneWay ? listed : listedKeys);
    if (isOneWay) await pair(ids, entries, listedKeys);
  }
}

interface Leftovers {
  readonly seekers: Int32Array;
  readonly spares: Int32Array;
  readonly sought: IdList;
  readonly offered: IdList;
}

function leftovers(wanted: IdList, own: IdList, positions: Int32Array): Leftovers | undefined {
  if (!positions.includes(ABSENT)) return undefined;
  const seekers = indicesWhere(wanted.length, (i) => positions[i] === ABSENT);
  const spares = complementOf(positions, own.length);
  if (spares.length === 0) return undefined;
  return { seekers, spares, sought: wanted.pick(seekers), offered: own.pick(spares) };
}

/** Two IDs, and the one that both match. */
type Rivals = readonly [string, string, string];

async function partnersBy(
  rule: IdRule,
  sought: IdList,
  offered: IdList,
  refuse: (rivals: Rivals) => InputError,
  run: Run,
): Promise<Int32Array> {
  const partners = new Int32Array(sought.length).fill(ABSENT);
  const [soughtKeys, offeredKeys] = [sought, offered].map((ids) => respelled(ids, rule.keys));
  if (soughtKeys === sought && offeredKeys === offered) return partners;

  const owners = new Int32Array(offered.length).fill(ABSENT);
  const pair = (i: number, j: number): void => {
    if (i === ABSENT || j === ABSENT || partners[i] === j) return;
    if (owners[j] !== ABSENT) throw refuse([sought.at(owners[j]), sought.at(i), offered.at(j)]);
    if (partners[i] !== ABSENT)
      throw refuse([offered.at(partners[i]), offered.at(j), sought.at(i)]);
    partners[i] = j;
    owners[j] = i;
  };
  const forth = await soughtKeys.positionsIn(rule.isOneWay ? offered : offeredKeys, run);
  const back = await offeredKeys.positionsIn(rule.isOneWay ? sought : soughtKeys, run);
  for (let i = 0; i < forth.length; i++) pair(i, forth[i]);
  for (let j = 0; j < back.length; j++) pair(back[j], j);
  return partners;
}

export function pairsTwoWays(rivals: Rivals, rule: IdRule, axis: Axis, place: Place): InputError {
  const [first, second, third] = rivals.map(quoted);
  return new InputError(
    "DUPLICATE_ID",
    `The ${axis} IDs ${first} and ${second} both match ${third} ${rule.how}.`,
    rule.remedy,
    place,
  );
}
