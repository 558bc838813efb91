/* The paper's smoking study: the known features among a random background, many times over. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { allIndices } from "../core/vector.js";
import { counted, grouped, optionName, quoted } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { joinById } from "../dataset/join.js";
import { findListed, type Side } from "../dataset/match-ids.js";
import { withFeatures } from "../dataset/subset.js";
import type { IdList } from "../formats/id-list.js";
import { derivedSeed, seededRandom } from "../stats/random.js";
import { featureSides, sharesFeatures } from "./fit-each.js";

/** Blocks that share their features get the same draw. Any other block that is small enough stays whole. */
export async function backgrounds(
  dataset: Dataset,
  truth: IdList,
  size: number,
  run: Run,
): Promise<(seed: number) => Dataset> {
  const sides = featureSides(dataset);
  const join = (await sharesFeatures(dataset, run))
    ? await joinById(sides, "feature", run)
    : undefined;
  const pools = await run.mapSerial(
    join ? [{ name: sides[0].name, ids: join.ids }] : sides,
    (side) => poolOf(side, truth, run),
  );
  if (pools.every(({ others }) => others.length <= size)) {
    const { name, others } = pools.reduce((a, b) => (b.others.length > a.others.length ? b : a));
    throw new InputError(
      "INVALID_OPTION",
      `Every draw of ${counted(size, "feature")} would be the same, as ${quoted(name)} has only ${grouped(others.length)} that are not known.`,
      `Lower ${optionName("background")}.`,
    );
  }
  return (seed) => {
    const drawn = pools.map(({ known, others }, t) =>
      Int32Array.from([...known, ...sample(others, size, derivedSeed(seed, t))]).sort(),
    );
    return withFeatures(
      dataset,
      join
        ? join.indices.map((index = allIndices(join.ids.length)) => drawn[0].map((i) => index[i]))
        : drawn,
    );
  };
}

async function poolOf(
  { name, ids }: Side,
  truth: IdList,
  run: Run,
): Promise<{ name: string; known: Set<number>; others: Int32Array }> {
  const known = new Set<number>();
  await findListed(truth, ids, "feature", (row) => known.add(row), run);
  return { name, known, others: (await ids.order(run)).filter((row) => !known.has(row)) };
}

/** Without replacement, by Floyd's method. */
function sample(items: Int32Array, count: number, seed: number): number[] {
  const { below } = seededRandom(seed);
  const places = new Set<number>();
  for (let top = Math.max(0, items.length - count); top < items.length; top++) {
    const place = below(top + 1);
    places.add(places.has(place) ? top : place);
  }
  return Array.from(places, (place) => items[place]);
}
