/* The known features that a comparison measures sensitivity by. */

import type { Warning } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, examples, grouped, optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import { findListed } from "../dataset/match-ids.js";
import { IdList, tidyId } from "../formats/id-list.js";
import { readIdList } from "../formats/lists.js";
import { noneShared } from "../interpret/locate.js";
import { featureSides } from "./fit-each.js";

export interface Truth {
  readonly ids: IdList;
  /** How many of them any block has. */
  readonly known: number;
  readonly warnings: readonly Warning[];
}

/** From the path of a list, or from the IDs themselves. */
export async function truthOf(
  given: string | readonly string[],
  dataset: Dataset,
  run: Run,
): Promise<Truth> {
  const file = typeof given === "string" ? given : undefined;
  const truth = IdList.of(
    file
      ? await readIdList(file, { signal: run.signal })
      : [...new Set([given].flat().map(tidyId))],
  );
  const sides = featureSides(dataset);
  const entries = new Set<number>();
  for (const { ids } of sides)
    await findListed(truth, ids, "feature", (_, entry) => entries.add(entry), run);
  const isUnnamed = sides.every(({ ids }) => ids.isPositional);
  if (entries.size === 0 || (isUnnamed && entries.size < truth.length))
    throw noneShared(
      sides,
      truth,
      `Give ${optionName("truth")} a file of the features' IDs${file ? "" : ", by a path that exists"}.`,
      file,
    );

  const found = { ids: truth, known: entries.size };
  if (isUnnamed) return { ...found, warnings: [BY_POSITION] };
  const absent = truth.toArray().filter((_, entry) => !entries.has(entry));
  const message = `No block has ${grouped(absent.length)} of the ${counted(truth.length, "known feature")} (${examples(absent)}). Sensitivity is a share of the rest.`;
  return { ...found, warnings: absent.length > 0 ? [{ code: "LISTED_ABSENT", message }] : [] };
}

const BY_POSITION: Warning = {
  code: "JOINED_BY_POSITION",
  message: "The features have no IDs, so the known ones were taken as row numbers, from 1.",
};
