/* Joins a manifest to the blocks. */

import type { Warning } from "../core/errors.js";
import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { counted, examples, grouped, quoted } from "../core/words.js";
import { manifestRows } from "../dataset/chromosomes.js";
import type { IdList } from "../formats/id-list.js";
import type { ProbeManifest } from "../formats/probe-manifest.js";
import { manifestFrom } from "../formats/probe-manifest.js";
import type { BlockFeatures } from "./block-loadings.js";
import { Loci } from "./loci.js";

/** A manifest often covers one layer of several, so only one that has no block's features is refused. */
export async function locate<Block extends BlockFeatures>(
  blocks: readonly Block[],
  given: string | ProbeManifest,
  run: Run,
): Promise<{ blocks: Block[]; warnings: Warning[] }> {
  const manifest = await manifestFrom(given, run);
  const all = await oncePerIdList(
    blocks,
    async ({ ids }) => new Loci(manifest, await manifestRows(ids, manifest, run)),
  );
  if (all.every(({ found }) => found === 0)) {
    throw noneShared(blocks, manifest.ids, "Give the manifest of these features.", manifest.file);
  }
  return {
    blocks: blocks.map((block, t) => (all[t].found > 0 ? { ...block, loci: all[t] } : block)),
    warnings: blocks.flatMap(({ name, ids }, t) => {
      const absent = ids.length - all[t].found;
      const message = `The manifest lacks ${grouped(absent)} of the ${counted(ids.length, "feature")} of ${quoted(name)}.`;
      return absent > 0 ? [{ code: "NOT_IN_MANIFEST", message }] : [];
    }),
  };
}

/** Blocks with the same features share one result. */
export async function oncePerIdList<Result>(
  blocks: readonly BlockFeatures[],
  work: (block: BlockFeatures) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const block of blocks) {
    results.push(
      results[blocks.findIndex(({ ids }) => ids.equals(block.ids))] ?? (await work(block)),
    );
  }
  return results;
}

export function noneShared(
  blocks: readonly Pick<BlockFeatures, "name" | "ids">[],
  listed: IdList,
  remedy: string,
  file?: string,
): InputError {
  if (blocks.every(({ ids }) => ids.countsFromOne())) {
    const problem =
      "The features have no IDs, only row numbers, which would meet numeric IDs by chance.";
    return new InputError(
      "NO_COMMON_FEATURES",
      problem,
      "Give them IDs: for X.npy, in X.features.txt.",
      { file },
    );
  }
  const own = blocks
    .slice(0, 3)
    .map(({ name, ids }) => `${quoted(name)} has ${examples(ids.first(4))}`);
  const problem = `No feature is among ${examples(listed.first(4))}: ${own.join("; ")}.`;
  return new InputError("NO_COMMON_FEATURES", problem, remedy, { file });
}
