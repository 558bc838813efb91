import type { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { examples } from "../../core/words.js";
import type { LabeledMatrix } from "../labeled-matrix.js";
import { readAnnData, readMuData } from "./anndata.js";
import type { Hdf5Options } from "./blocks.js";
import { Hdf5File } from "./file.js";
import { isTenX, readTenX } from "./ten-x.js";

/** Each is known by a path that the others lack. */
const OTHER_LAYOUTS = [
  {
    mark: "/row_attrs",
    name: "a loom file",
    remedy: 'Convert it, in Python: anndata.io.read_loom(path).write_h5ad("data.h5ad").',
  },
  {
    mark: "/cell.names",
    name: "an h5Seurat file",
    remedy: 'Convert it, in R: SeuratDisk::Convert(path, dest = "h5ad").',
  },
  {
    mark: "/umi",
    name: "Cell Ranger's list of molecules",
    remedy: "Give the filtered_feature_bc_matrix.h5 of the same run.",
  },
];

/** The blocks of an AnnData, MuData or 10x file, told apart by content, less the types not wanted. */
export async function readHdf5(
  file: string,
  options: Hdf5Options,
  run: Run,
): Promise<LabeledMatrix[]> {
  const blocks = await Hdf5File.using(file, (opened) => {
    // MuData has an obs and a var too.
    if (opened.isGroup("/mod")) return readMuData(opened, options, run);
    if (opened.has("/obs") && opened.has("/var")) return readAnnData(opened, options, run);
    if (isTenX(opened)) return readTenX(opened, options, run);
    throw otherLayout(opened);
  });
  return blocks.map((block) => ({ ...block, choices: { layer: options.layer ?? "X" } }));
}

function otherLayout(file: Hdf5File): InputError {
  const known = OTHER_LAYOUTS.find(({ mark }) => file.has(mark));
  if (known) return file.fault("UNSUPPORTED_FORMAT", `It is ${known.name}.`, known.remedy);
  return file.fault(
    "UNSUPPORTED_FORMAT",
    `It is an HDF5 file that holds ${examples(file.children(""), 8) || "nothing"}, and is not AnnData, MuData or a 10x matrix.`,
    "Write its matrix as .h5ad, as .npy or as a table.",
  );
}
