import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { reading } from "../core/files.js";
import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions, runOptions } from "../core/run.js";
import type { IdList } from "../formats/id-list.js";
import { idListPath } from "../formats/npy.js";
import { readMatrixFile } from "../formats/read.js";
import { decodeText, fromCells, splitCells } from "../formats/text.js";
import { Matrix } from "../linalg/matrix.js";
import { type BlockFit, blockFit, type Decomposition } from "../methods/decomposition.js";
import { closeStorage, readView } from "../native/storage.js";
import { damaged, FILES, loadingsPath, readManifest } from "./manifest.js";

/** Reads a result folder back into the decomposition that was saved. */
export async function loadResult<Details = unknown>(
  folder: string,
  options: RunOptions = {},
): Promise<Decomposition<Details>> {
  const run = Run.start(resolveOptions(runOptions, options));
  const manifest = await readManifest(folder);
  const { method, componentNames, varianceExplained, inputs, convergence, warnings } = manifest;

  const scores = await readScores(join(folder, FILES.scores), manifest.samples, componentNames);
  const stage = run.stage("loading");
  const blocks: Record<string, BlockFit> = {};
  for (const [t, block] of manifest.blocks.entries()) {
    const shape = [block.features, componentNames.length] as const;
    const part = stage.part(t, manifest.blocks.length);
    const { ids, loadings } = await readLoadings(loadingsPath(folder, block.name), shape, part);
    blocks[block.name] = blockFit(ids, { loadings, varianceExplained: block.varianceExplained });
  }
  return {
    method,
    componentNames,
    ...scores,
    blocks,
    varianceExplained,
    options: manifest.options,
    inputs,
    convergence,
    warnings,
    details: manifest.details as Details,
  };
}

/** Our own table has one fixed form, so nothing about it is guessed. */
async function readScores(
  file: string,
  samples: number,
  componentNames: readonly string[],
): Promise<Pick<Decomposition, "sampleIds" | "scores">> {
  const text = decodeText(await reading(file, () => readFile(file)), { file });
  const [header = [], ...rows] = text
    .split("\n")
    .slice(0, -1)
    .map((line) => splitCells(line, "\t"));
  const values = rows.map((row) => row.slice(1).map((cell) => (cell ? Number(cell) : Number.NaN)));
  const isWhole = (row: number[]): boolean =>
    row.length === componentNames.length && row.every(Number.isFinite);
  if (
    header.slice(1).join() !== componentNames.join() ||
    rows.length !== samples ||
    !values.every(isWhole)
  ) {
    throw damaged(
      file,
      `It does not hold the ${samples} × ${componentNames.length} scores that were saved.`,
    );
  }
  return { sampleIds: rows.map(([id]) => fromCells(id)), scores: Matrix.fromRows(values) };
}

async function readLoadings(
  file: string,
  [rows, columns]: readonly [number, number],
  run: Run,
): Promise<{ ids: IdList; loadings: Matrix }> {
  const { storage, features } = await readMatrixFile(file, {}, run.quiet());
  try {
    if (features.ids.isPositional) throw damaged(idListPath(file, "feature"), "It is absent.");
    if (storage.rows !== rows || storage.columns !== columns) {
      throw damaged(file, `It does not hold the ${rows} × ${columns} loadings that were saved.`);
    }
    const { data } = await readView({ storage }, run);
    return { ids: features.ids, loadings: new Matrix(rows, columns, data) };
  } finally {
    closeStorage(storage);
  }
}
