import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { ifPresent } from "../core/files.js";
import { described, resolveOptions, toggle } from "../core/options.js";
import { version } from "../core/package.js";
import { Run, runOptions } from "../core/run.js";
import { IdList } from "../formats/id-list.js";
import { toCell } from "../formats/text.js";
import { writeIdList, writeNpy, writeTable } from "../formats/write.js";
import { Matrix } from "../linalg/matrix.js";
import { type Decomposition, featureIdsOf } from "../methods/decomposition.js";
import { type FolderKind, writeFolder } from "./destination.js";
import { blockFiles, damaged, FILES, manifestOf, readManifest } from "./manifest.js";
import type { Prediction } from "./predict.js";
import { topFeatures } from "./top-features.js";

const TOP_FEATURES = 50;
const PREDICTION = { file: "prediction.json", format: "tensomics-prediction" };

export const resultFolder: FolderKind = {
  noun: "result",
  async filesIn(folder) {
    const { blocks, clustering } = await readManifest(folder);
    const ofBlocks = blocks.flatMap(({ name, hasScores, predictor }) => {
      const { loadings, features, scores, training } = blockFiles("", name);
      return [loadings, features, hasScores && scores, predictor && training];
    });
    const files = [FILES.manifest, FILES.scores, FILES.topFeatures, clustering && FILES.clusters];
    return [...files, ...ofBlocks].filter((file) => typeof file === "string");
  },
};

export const predictionFolder: FolderKind = {
  noun: "prediction",
  async filesIn(folder) {
    const file = join(folder, PREDICTION.file);
    const text = await ifPresent(readFile(file, "utf8"));
    const ours = v.pipe(
      v.string(),
      v.parseJson(),
      v.object({ format: v.literal(PREDICTION.format), clustering: v.optional(v.unknown()) }),
    );
    const record = v.safeParse(ours, text);
    if (!record.success) throw damaged(file, "It is not ours.");
    return [PREDICTION.file, FILES.scores, ...(record.output.clustering ? [FILES.clusters] : [])];
  },
};

export const saveOptions = v.strictObject({
  force: described(toggle(), "replace an older result in that folder"),
  ...runOptions.entries,
});

export type SaveOptions = v.InferInput<typeof saveOptions>;

/** Writes a fit or a prediction as a folder, which appears whole or not at all. */
export async function saveResult(
  result: Decomposition | Prediction,
  folder: string,
  options: SaveOptions = {},
): Promise<void> {
  const { force, ...controls } = resolveOptions(saveOptions, options);
  if (!result?.scores) {
    throw new InputError(
      "INVALID_ARGUMENT",
      "This is not a fit or a prediction.",
      "Save what a method or `predict` resolves to.",
    );
  }
  const run = Run.start(controls);
  const isFit = "blocks" in result;
  await writeFolder(folder, isFit ? resultFolder : predictionFolder, force, run, async (built) => {
    const stage = run.stage("saving");
    await writeBySample(
      join(built, FILES.scores),
      result.scores,
      result.componentNames,
      result,
      run,
    );
    if (result.clustering) {
      const labels = Matrix.fromColumns([result.clustering.labels]);
      await writeBySample(join(built, FILES.clusters), labels, ["cluster"], result, run);
    }
    if (isFit) await writeFit(result, built, stage);
    else await writeJson(join(built, PREDICTION.file), predictionRecord(result));
  });
}

/** All of a prediction but its scores. */
export function predictionRecord({ scores, sampleIds: _ids, ...rest }: Prediction): object {
  return { format: PREDICTION.format, packageVersion: version, samples: scores.rows, ...rest };
}

function writeJson(file: string, value: object): Promise<void> {
  return writeFile(file, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
}

function writeBySample(
  file: string,
  values: Matrix,
  names: readonly string[],
  { sampleIds }: Decomposition | Prediction,
  run: Run,
): Promise<void> {
  return writeTable(
    file,
    values,
    { header: ["sample", ...names], rowIds: IdList.of(sampleIds) },
    run,
  );
}

async function writeFit(fit: Decomposition, folder: string, run: Run): Promise<void> {
  await writeJson(join(folder, FILES.manifest), manifestOf(fit));
  await writeFile(join(folder, FILES.topFeatures), topFeaturesTable(fit), { flush: true });
  const inFolder = async (file: string): Promise<string> => {
    await mkdir(dirname(file), { recursive: true });
    return file;
  };
  await run.inTurn(Object.entries(fit.blocks), async ([name, block], part) => {
    const files = blockFiles(folder, name);
    if (block.predictor) {
      const { means, squares, noise } = block.predictor;
      const statistics = Matrix.fromColumns(
        [means, squares, noise].filter((own) => own !== undefined),
      );
      await writeNpy(await inFolder(files.training), statistics, part.quiet());
    }
    if (block.scores)
      await writeBySample(
        await inFolder(files.scores),
        block.scores,
        fit.componentNames,
        fit,
        part.quiet(),
      );
    await writeNpy(await inFolder(files.loadings), block.loadings, part);
    await writeIdList(files.features, featureIdsOf(block));
  });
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
