import { rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { InputError, type Warning } from "../core/errors.js";
import { assertFileReplaceable, inheritPermissions, writing } from "../core/files.js";
import { described, resolveOptions, toggle } from "../core/options.js";
import { Run, runOptions } from "../core/run.js";
import { assertWritable, flush, withStaging } from "../core/staging.js";
import { optionName } from "../core/words.js";
import { curationOptions } from "../dataset/curation.js";
import { openDataset } from "../dataset/open.js";
import { adjustOptions } from "../dataset/options.js";
import { begin } from "../dataset/settings.js";
import { idListPath } from "../formats/id-files.js";
import type { Orientation } from "../formats/labeled-matrix.js";
import { readOptions } from "../formats/read-options.js";
import { writeIdList, writeNpy, writeTable } from "../formats/write.js";
import { adjusted } from "./adjust.js";
import type { SelectedBlock } from "./select.js";
import { select } from "./select.js";

export const convertOptions = v.strictObject({
  ...readOptions.entries,
  ...curationOptions.entries,
  ...adjustOptions.entries,
  force: described(toggle(), "replace files that exist"),
  ...runOptions.entries,
});

export type ConvertOptions = v.InferInput<typeof convertOptions>;

export interface Conversion {
  /** The files written. */
  readonly files: readonly string[];
  /** How the input was read. */
  readonly format: string;
  readonly orientation: Orientation;
  readonly ignoredColumns: readonly string[];
  /** As written. */
  readonly features: number;
  readonly samples: number;
  readonly warnings: readonly Warning[];
}

/** Writes a matrix file again in the form that `out` names: .npy with its IDs, or a table. */
export async function convert(
  file: string,
  out: string,
  options: ConvertOptions = {},
): Promise<Conversion> {
  const { force, ...opening } = resolveOptions(convertOptions, options);
  const run = Run.start(opening);
  const targets = targetsOf(out);
  await writing(out, () => assertReplaceable(targets, file, force));

  await assertWritable(out);

  // Converting changes no value unasked.
  const dataset = await openDataset({ input: file }, { transform: "none", ...opening });
  try {
    if (dataset.blockNames.length > 1) {
      throw new InputError(
        "UNSUPPORTED_FORMAT",
        "It holds several blocks, and one file cannot.",
        opening.splitBy
          ? `Leave out ${optionName("splitBy")}, and choose samples with ${optionName("keepSamples")}.`
          : `Choose one with ${optionName("featureTypes")}.`,
        { file },
      );
    }
    const { settings } = begin(adjustOptions, dataset, {});
    const {
      blocks: [block],
      warnings,
    } = await adjusted(await select(dataset, false, run, false), settings, run);
    const files = await withStaging(out, async (staging) => {
      const written = await writeMatrix(join(staging, basename(out)), block, run.stage("writing"));
      await flush(staging, run.signal);
      const placed = written.map((path) => join(dirname(out), basename(path)));
      for (const [i, path] of written.entries()) await inheritPermissions(path, placed[i]);
      // The matrix goes first and comes last, so it never stands beside another's IDs.
      if (targets.length > 1) for (const target of targets) await rm(target, { force: true });
      for (const [i, path] of written.entries()) await rename(path, placed[i]);
      return placed.reverse();
    });
    const { format, orientation, ignoredColumns } = block.report;
    return {
      files,
      format,
      orientation,
      ignoredColumns,
      features: block.x.rows,
      samples: block.x.columns,
      warnings,
    };
  } finally {
    dataset.close();
  }
}

function isNpy(file: string): boolean {
  return /\.npy$/i.test(file);
}

function npyFiles(file: string): string[] {
  return [file, idListPath(file, "feature"), idListPath(file, "sample")];
}

function targetsOf(out: string): string[] {
  if (isNpy(out)) return npyFiles(out);
  if (/\.(tsv|csv|txt)(\.gz)?$/i.test(out)) return [out];
  throw new InputError(
    "INVALID_OPTION",
    "The name does not say which form to write.",
    "End it in .npy, .tsv, .csv or .txt; add .gz to compress a table.",
    { file: out },
  );
}

async function assertReplaceable(
  targets: readonly string[],
  input: string,
  force: boolean,
): Promise<void> {
  const sources = await Promise.all(
    npyFiles(input).map((part) => stat(part).catch(() => undefined)),
  );
  // X.npz and X.mtx have the lists of X.npy, which may write them again with the same IDs.
  const guarded = isNpy(input) || targets.length === 1 ? sources : sources.slice(0, 1);
  for (const file of targets) {
    await assertFileReplaceable(file, force, guarded);
  }
}

/** Returns the files written, the matrix last. */
async function writeMatrix(
  file: string,
  { source, x: { view } }: SelectedBlock,
  run: Run,
): Promise<string[]> {
  const { features, samples } = source;
  if (!isNpy(file)) {
    const labels = { header: ["feature", ...samples.ids.toArray()], rowIds: features.ids };
    await writeTable(file, view, labels, run);
    return [file];
  }
  const lists = [
    { path: idListPath(file, "sample"), ...samples },
    { path: idListPath(file, "feature"), ...features },
  ].filter(({ ids }) => !ids.isPositional);
  for (const { path, ids } of lists) await writeIdList(path, ids);
  await writeNpy(file, view, run);
  return [...lists.map(({ path }) => path), file];
}
