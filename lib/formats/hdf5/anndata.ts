/* AnnData, as a file of its own or as a modality of MuData. Its matrices are samples × features. */

import type { Warning } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { examples, optionName, quoted } from "../../core/words.js";
import { type Annotation, groupByType, ofTypes } from "../feature-types.js";
import { type LabeledMatrix, labelsFrom } from "../labeled-matrix.js";
import type { Shape } from "../sparse.js";
import {
  assertOneEach,
  checkedShape,
  type Hdf5Options,
  readParts,
  readSparseBlocks,
} from "./blocks.js";
import { type DataFrame, readColumn, readIndex } from "./data-frame.js";
import type { Hdf5File } from "./file.js";
import { readDense } from "./slices.js";

const MOST_LISTED = 20;

/** The paths of an AnnData object, of one of its matrices, and of the table of that one's features. */
interface Source {
  readonly root: string;
  readonly matrix: string;
  readonly features: string;
}

export function readAnnData(
  file: Hdf5File,
  options: Hdf5Options,
  run: Run,
): Promise<LabeledMatrix[]> {
  return readBlocks(file, sourceOf(file, "", options.layer), options, run);
}

export function readMuData(
  file: Hdf5File,
  options: Hdf5Options,
  run: Run,
): Promise<LabeledMatrix[]> {
  const stored = file.children("/mod");
  const listed = file.attribute("/mod", "mod-order").filter((name) => stored.includes(name));
  const names = Array.from(new Set([...listed, ...stored]));
  if (names.length === 0)
    throw file.fault("EMPTY_INPUT", "It has no modality.", "Check the export.");
  return readParts(names, options, file, run, async (m, step) => {
    const source = sourceOf(file, `/mod/${names[m]}`, options.layer);
    return (await readBlocks(file, source, {}, step))[0];
  });
}

function sourceOf(file: Hdf5File, root: string, layer: string | undefined): Source {
  const at = (matrix: string, features = "var"): Source => ({
    root,
    matrix: `${root}/${matrix}`,
    features: `${root}/${features}`,
  });
  if ((layer ?? "X") === "X" && file.has(`${root}/X`)) return at("X");

  const layers = new Map(
    file.children(`${root}/layers`).map((name) => [name, at(`layers/${name}`)]),
  );
  // Before version 0.7, raw was not a group.
  const raw = [at("raw/X", "raw/var"), at("raw.X", "raw.var")].find(({ matrix }) =>
    file.has(matrix),
  );
  if (raw && layers.has("raw")) {
    // Neither is guessed at.
    layers.delete("raw");
    layers.set("layers/raw", at("layers/raw")).set("raw/X", raw);
  } else if (raw) layers.set("raw", raw);
  const source = layer === undefined ? layer : layers.get(layer);
  if (source) return source;

  const owner = root ? `Its modality ${quoted(root.slice("/mod/".length))}` : "It";
  const choices = [
    layers.size > 0 &&
      `set ${optionName("layer")} to one of ${examples([...layers.keys()], MOST_LISTED)}`,
    file.has(`${root}/X`) && `leave ${optionName("layer")} out to read X`,
    root && `leave the modality out with ${optionName("featureTypes")}`,
  ].filter(Boolean);
  const remedy = `${choices.join(", or ") || "write it again with its values in X"}.`;
  throw file.fault(
    layer === undefined ? "EMPTY_INPUT" : "INVALID_OPTION",
    `${owner} has no ${layer === undefined ? "X" : `layer ${quoted(layer)}`}.`,
    remedy[0].toUpperCase() + remedy.slice(1),
  );
}

async function readBlocks(
  file: Hdf5File,
  source: Source,
  options: Hdf5Options,
  run: Run,
): Promise<LabeledMatrix[]> {
  const { root, matrix } = source;
  const dense = file.isGroup(matrix) ? undefined : file.array(matrix, 2);
  const attribute = (name: string, oldName: string): string[] =>
    [name, oldName].flatMap((own) => file.attribute(matrix, own));
  const sizes = dense?.shape ?? attribute("shape", "h5sparse_shape").slice(0, 2).map(Number);
  const shape = checkedShape(file, matrix, sizes.toReversed());
  const { annotation, warnings } = await readAnnotation(file, source, shape, run);
  const kind = `${root ? "MuData" : "AnnData"} ${quoted(matrix.slice(1))}`;
  const common = { orientation: "samples-in-rows", warnings } as const;

  let blocks: LabeledMatrix[];
  if (dense) {
    const { groups, samples } = annotation;
    const types = groups.map(({ type }) => type);
    blocks = await readParts(types, options, file, run, async (g, step) => ({
      ...common,
      storage: await readDense(file, dense, groups[g].members, step),
      features: groups[g].features,
      samples,
      format: `${kind}, dense ${dense.numberType}`,
    }));
  } else {
    const [encoding = ""] = attribute("encoding-type", "h5sparse_format");
    const stored = /^(csr|csc)(_matrix)?$/.exec(encoding)?.[1];
    if (!stored) {
      const problem = `${quoted(matrix)} is encoded as ${quoted(encoding)}.`;
      throw file.fault("UNSUPPORTED_FORMAT", problem, "Write it as a dense, CSR or CSC matrix.");
    }
    // The same arrays are the other format of the transpose.
    const format = stored === "csr" ? "csc" : "csr";
    const all = await readSparseBlocks(file, matrix, format, annotation, `${kind}, ${stored}`, run);
    blocks = ofTypes(all, options.featureTypes, file.name).map((own) => ({ ...own, ...common }));
  }
  return blocks.map((block, b) => (b > 0 ? { ...block, warnings: [] } : block));
}

async function readAnnotation(
  file: Hdf5File,
  { root, features: path }: Source,
  [featureCount, sampleCount]: Shape,
  run: Run,
): Promise<{ annotation: Annotation; warnings: Warning[] }> {
  const cells = await readIndex({ file, root, path: `${root}/obs`, axis: "sample" }, run);
  assertOneEach(file, `${root}/obs`, cells, sampleCount, "sample");

  const frame: DataFrame = { file, root, path, axis: "feature" };
  const names = await readIndex(frame, run);
  // A modality is one block, whatever it holds.
  const types = root ? undefined : await readColumn(frame, "feature_types", run);
  const repeated = firstRepeat(names, types);
  const geneIds = repeated === undefined ? repeated : await readColumn(frame, "gene_ids", run);
  for (const list of [names, types, geneIds])
    assertOneEach(file, path, list, featureCount, "feature");

  const features = labelsFrom(geneIds ?? names, "feature", (j) => ({
    file: file.name,
    column: j + 1,
  }));
  const samples = labelsFrom(cells, "sample", (i) => ({ file: file.name, line: i + 1 }));
  const message = `${file.name} repeats names in ${quoted(path)}, such as ${quoted(repeated ?? "")}, so its gene_ids column names the features.`;
  return {
    annotation: { samples, ...groupByType(features, types) },
    warnings: geneIds ? [{ code: "GENE_IDS_USED", message }] : [],
  };
}

/** A gene and an antibody may share a name, as they go to different blocks. */
function firstRepeat(names: readonly string[], types?: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name, j) => seen.size === seen.add(`${types?.[j]}\n${name}`).size);
}
