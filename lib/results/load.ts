import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { assertFitsBudget } from "../core/budget.js";
import { InputError } from "../core/errors.js";
import { ifPresent, reading } from "../core/files.js";
import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions, runOptions } from "../core/run.js";
import { sum } from "../core/vector.js";
import type { IdList } from "../formats/id-list.js";
import { readMatrices } from "../formats/read.js";
import { decodeText, splitCells, unescapeFormula } from "../formats/text.js";
import { Matrix } from "../linalg/matrix.js";
import {
  type BlockFit,
  blockFit,
  type Decomposition,
  type Predictor,
} from "../methods/decomposition.js";
import { closeStorage, readView } from "../native/storage.js";
import { widthOf } from "../prepare/terms.js";
import { assertIntact } from "./checksums.js";
import {
  blockFiles,
  damaged,
  FILES,
  type Manifest,
  readManifest,
  storedFiles,
} from "./manifest.js";
import { readPhenotypeTable } from "./phenotype-table.js";

const ATTEMPTS = 5;

/** Reads a result folder back into the decomposition that was saved. */
export async function loadResult<Details = unknown>(
  folder: string,
  options: RunOptions = {},
): Promise<Decomposition<Details>> {
  const run = Run.start(resolveOptions(runOptions, options));
  // A save may put another folder in its place at any moment, and the files of two fits must not be mixed.
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await identityOf(folder);
    const read = readResult<Details>(folder, run);
    await read.catch(() => {});
    if ((await identityOf(folder)) === before) return read;
  }
  throw new InputError(
    "INPUT_CHANGED",
    "It was replaced again and again while it was read.",
    "Wait until it is saved.",
    { file: folder },
  );
}

async function identityOf(folder: string): Promise<string> {
  const status = await reading(folder, () => ifPresent(stat(folder, { bigint: true })));
  return `${status?.ino} ${status?.ctimeNs}`;
}

async function readResult<Details>(folder: string, run: Run): Promise<Decomposition<Details>> {
  const manifest = await readManifest(folder, { isVerified: true });
  const { method, componentNames, varianceExplained, inputs, convergence, warnings } = manifest;

  const sizes = {
    feature: sum(manifest.blocks.map(({ features }) => features)),
    component: componentNames.length,
  };
  assertFitsBudget(
    run,
    "Loading it",
    sizes,
    ({ feature, component }) => 8 * feature * (component + 8),
    { place: { file: folder } },
  );
  await assertIntact(folder, storedFiles(manifest), manifest.checksums, run);

  const scores = await readScores(join(folder, FILES.scores), manifest.samples, componentNames);
  const fits = await run
    .stage("loading")
    .mapSerial(manifest.blocks, (block, part) => readBlock(folder, block, manifest, part));
  const blocks = Object.fromEntries(manifest.blocks.map(({ name }, t) => [name, fits[t]]));
  return {
    method,
    componentNames,
    ...scores,
    phenotypes: await readPhenotypeTable(
      join(folder, FILES.phenotypes),
      manifest.phenotypes,
      scores.sampleIds,
    ),
    ...(manifest.clustering && { clustering: manifest.clustering }),
    ...(manifest.stability && { stability: manifest.stability }),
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
  return { sampleIds: rows.map(([id]) => unescapeFormula(id)), scores: Matrix.fromRows(values) };
}

async function readBlock(
  folder: string,
  { name, features, varianceExplained, hasScores, predictor }: Manifest["blocks"][number],
  { samples, componentNames }: Manifest,
  run: Run,
): Promise<BlockFit> {
  const files = blockFiles(folder, name);
  const { ids, matrix: loadings } = await readStored(
    files.loadings,
    features,
    componentNames.length,
    run,
  );
  if (ids.isPositional) throw damaged(files.features, "It is absent.");
  return blockFit(ids, {
    loadings,
    varianceExplained,
    ...(hasScores && { scores: (await readScores(files.scores, samples, componentNames)).scores }),
    ...(predictor && {
      predictor: await readPredictor(files, features, predictor, run.quiet()),
    }),
  });
}

async function readPredictor(
  files: ReturnType<typeof blockFiles>,
  features: number,
  {
    hasNoise,
    hasSquares: stated,
    terms,
    depth,
    ...predictor
  }: NonNullable<Manifest["blocks"][number]["predictor"]>,
  run: Run,
): Promise<Predictor> {
  const hasSquares = predictor.normalize === "standardize" || Boolean(stated);
  const { matrix } = await readStored(files.training, features, 1 + +hasSquares + +hasNoise, run);
  const statistics = matrix.transposed();
  const effects = terms && (await readStored(files.effects, features, widthOf(terms), run));
  const reference = depth && (await readStored(files.depth, depth.features, 1, run));
  return {
    ...predictor,
    means: statistics.row(0),
    ...(hasSquares && { squares: statistics.row(1) }),
    ...(hasNoise && { noise: statistics.row(statistics.rows - 1) }),
    ...(effects && { adjustment: { terms, coefficients: effects.matrix } }),
    ...(reference && {
      depthReference: {
        featureIds: reference.ids.toArray(),
        counts: reference.matrix.data,
        unit: depth.unit,
        typical: depth.typical,
      },
    }),
  };
}

async function readStored(
  file: string,
  rows: number,
  columns: number,
  run: Run,
): Promise<{ ids: IdList; matrix: Matrix }> {
  const [{ storage, features }] = await readMatrices(file, {}, run.quiet());
  try {
    if (storage.rows !== rows || storage.columns !== columns) {
      throw damaged(file, `It does not hold the ${rows} × ${columns} values that were saved.`);
    }
    const { data } = await readView({ storage }, run);
    return { ids: features.ids, matrix: new Matrix(rows, columns, data) };
  } finally {
    closeStorage(storage);
  }
}
