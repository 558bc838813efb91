/* Cell Ranger's .h5: features × cells as CSC, in /matrix from version 3 and in a group a genome before. */

import type { Run } from "../../core/run.js";
import { groupByType, ofTypes } from "../feature-types.js";
import { type Axis, type LabeledMatrix, labelsFrom } from "../labeled-matrix.js";
import {
  assertOneEach,
  checkedShape,
  type Hdf5Options,
  readParts,
  readSparseBlocks,
} from "./blocks.js";
import type { Hdf5File } from "./file.js";
import { readTexts } from "./slices.js";

export function isTenX(file: Hdf5File): boolean {
  return file.isGroup("/matrix/features") || genomesOf(file).length > 0;
}

function genomesOf(file: Hdf5File): string[] {
  return file.children("").filter((name) => {
    const children = file.children(`/${name}`);
    return ["genes", "barcodes", "indptr"].every((child) => children.includes(child));
  });
}

export async function readTenX(
  file: Hdf5File,
  options: Hdf5Options,
  run: Run,
): Promise<LabeledMatrix[]> {
  if (file.isGroup("/matrix/features")) {
    const blocks = await readGroup(file, "/matrix", "features/id", run);
    return ofTypes(blocks, options.featureTypes, file.name);
  }
  const genomes = genomesOf(file);
  return readParts(genomes, options, file, run, async (g, step) => {
    return (await readGroup(file, `/${genomes[g]}`, "genes", step))[0];
  });
}

async function readGroup(
  file: Hdf5File,
  group: string,
  idsName: string,
  run: Run,
): Promise<LabeledMatrix[]> {
  const sizes = await readTexts(file, `${group}/shape`, "feature", run);
  const [rows, columns] = checkedShape(file, group, sizes.map(Number));
  const list = async (name: string, axis: Axis): Promise<string[]> => {
    const texts = await readTexts(file, `${group}/${name}`, axis, run);
    assertOneEach(file, `${group}/${name}`, texts, axis === "feature" ? rows : columns, axis);
    return texts;
  };
  const [ids, barcodes] = [await list(idsName, "feature"), await list("barcodes", "sample")];
  const typesName = "features/feature_type";
  const types = file.has(`${group}/${typesName}`) ? await list(typesName, "feature") : undefined;
  const features = labelsFrom(ids, "feature", (i) => ({ file: file.name, line: i + 1 }));
  const samples = labelsFrom(barcodes, "sample", (j) => ({ file: file.name, column: j + 1 }));
  const annotation = { samples, ...groupByType(features, types) };
  const blocks = await readSparseBlocks(file, group, "csc", annotation, "10x HDF5", run);
  return blocks.map((block) => ({ ...block, warnings: [] }));
}
