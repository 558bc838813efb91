import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { described, resolveOptions, toggle } from "../core/options.js";
import { Run, runOptions } from "../core/run.js";
import { withStaging } from "../core/staging.js";
import { IdList } from "../formats/id-list.js";
import { idListPath } from "../formats/npy.js";
import { toCell } from "../formats/text.js";
import { writeIdList, writeNpy, writeTable } from "../formats/write.js";
import { type Decomposition, featureIdsOf } from "../methods/decomposition.js";

import { checkDestination, moveIntoPlace } from "./destination.js";
import { FILES, loadingsPath, manifestOf } from "./manifest.js";
import { topFeatures } from "./top-features.js";

const TOP_FEATURES = 50;

export const saveOptions = v.strictObject({
  force: described(toggle(), "replace an older result in that folder"),
  ...runOptions.entries,
});

export type SaveOptions = v.InferInput<typeof saveOptions>;

/** Writes a result folder, which appears whole or not at all. */
export async function saveResult(
  fit: Decomposition,
  folder: string,
  options: SaveOptions = {},
): Promise<void> {
  const { force, ...controls } = resolveOptions(saveOptions, options);
  if (!fit?.scores) {
    throw new InputError(
      "INVALID_ARGUMENT",
      "This is not a decomposition.",
      "Save what `await tpca(…)` or `await tica(…)` gives.",
    );
  }
  const run = Run.start(controls);
  const { path } = await checkDestination(folder, force);
  await withStaging(path, async (staging) => {
    const built = join(staging, "result");
    await writeFiles(fit, built, run.stage("saving"));
    run.signal?.throwIfAborted();
    // The older result waits outside the staging folder, which is removed whatever happens.
    await moveIntoPlace(built, await checkDestination(folder, force), `${staging}.old`);
  });
}

async function writeFiles(fit: Decomposition, folder: string, run: Run): Promise<void> {
  const write = (name: string, text: string): Promise<void> =>
    writeFile(join(folder, name), text, { flush: true });
  await mkdir(join(folder, FILES.loadings), { recursive: true });
  await write(FILES.manifest, `${JSON.stringify(manifestOf(fit), null, 2)}\n`);

  const labels = { header: ["sample", ...fit.componentNames], rowIds: IdList.of(fit.sampleIds) };
  await writeTable(join(folder, FILES.scores), fit.scores, labels, run.quiet());
  await write(FILES.topFeatures, topFeaturesTable(fit));

  const blocks = Object.entries(fit.blocks);
  for (const [t, [name, block]] of blocks.entries()) {
    const file = loadingsPath(folder, name);
    await writeIdList(idListPath(file, "feature"), featureIdsOf(block));
    await writeNpy(file, block.loadings, run.part(t, blocks.length));
  }
}

function topFeaturesTable({ blocks, componentNames }: Decomposition): string {
  const ranked = Object.entries(blocks).map(([name, block]) => ({
    name,
    byComponent: topFeatures(block, TOP_FEATURES),
  }));
  const rows = componentNames.flatMap((component, k) =>
    ranked.flatMap(({ name, byComponent }) =>
      byComponent[k].map(({ id, loading }, i) => [component, name, i + 1, toCell(id), loading]),
    ),
  );
  const header = ["component", "block", "rank", "feature", "loading"];
  return [header, ...rows].map((row) => `${row.join("\t")}\n`).join("");
}
