/* The inputs. Each is written on first use, and kept. */

import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { randomLcg, randomNormal } from "d3-random";
import { convert } from "tensomics";

export interface Sizes {
  readonly blocks: number;
  readonly samples: number;
  /** Of each block. */
  readonly features: number;
}

export interface Input {
  /** In words; it also names the folder. */
  readonly shape: string;
  readonly write: (folder: string) => unknown;
  /** If its blocks are dense and of one size. */
  readonly sizes?: Sizes;
  /** What it needs that the project does not hold. */
  readonly needs?: string;
}

export type Tissues = Input & { readonly sizes: Sizes };

export const workFolder = "build/bench-data";
export const python: string = process.env.PYTHON ?? "python3";

function runScript(script: string, ...args: readonly (string | number)[]): void {
  execFileSync(python, [`bench/peers/${script}.py`, ...args.map(String)]);
}

export function generated(shape: string, script: string, kind: string, ...sizes: number[]): Input {
  return { shape, write: (folder) => runScript(script, kind, folder, ...sizes) };
}

export function tissues(
  [blocks, samples, features]: readonly [number, number, number],
  sources: number,
  type: "float64" | "float32" = "float64",
): Tissues {
  const sizes = [blocks, samples, features].map((size) => size.toLocaleString("en")).join(" × ");
  const [shape, kind] = type === "float64" ? [sizes, "ewas"] : [`${sizes}, float32`, "ewas32"];
  return {
    ...generated(shape, "make_inputs", kind, blocks, samples, features, sources),
    sizes: { blocks, samples, features },
  };
}

const FORMS = {
  ids: "with IDs",
  shuffled: "IDs in another order in each block",
  missing: "1% missing",
  fortran: "Fortran order",
};

/** The same values, as users also have them. */
export function reshaped<Base extends Input>(base: Base, form: keyof typeof FORMS): Base {
  return {
    ...base,
    shape: `${base.shape}, ${FORMS[form]}`,
    write: async (folder: string) => runScript("reshape", form, folder, ...(await filesOf(base))),
  };
}

/** Its first block, linked and not copied, with IDs beside it. */
export function firstNamed(base: Tissues): Tissues {
  const { samples, features } = base.sizes;
  const ids = (prefix: string, count: number): string =>
    Array.from({ length: count }, (_, i) => `${prefix}${String(i).padStart(8, "0")}\n`).join("");
  return {
    sizes: { ...base.sizes, blocks: 1 },
    shape: base.shape.replace(/^\d+ × /, ""),
    async write(folder) {
      symlinkSync(resolve((await filesOf(base))[0]), join(folder, "type1.npy"));
      writeFileSync(join(folder, "type1.samples.txt"), ids("s", samples));
      writeFileSync(join(folder, "type1.features.txt"), ids("cg", features));
    },
  };
}

export function cells(count: number): Input {
  const shape = `${count.toLocaleString("en")} × (33,538 sparse + 32)`;
  return generated(shape, "make_inputs", "cells", count);
}

export const genome: Tissues = tissues([2, 152, 447_259], 26);
export const namedGenome: Tissues = reshaped(genome, "ids");
export const small: Tissues = tissues([2, 152, 10_062], 26);

export const sharedData: string = join(process.env.TENSOMICS_SHARED ?? "../shared", "data");
const nci60Folder = join(sharedData, "nci60");
export const nci60: Input = {
  shape: "21 × (12,895 + 537 + 7,016)",
  needs: nci60Folder,
  async write(folder) {
    for (const name of ["mrna", "mirna", "prot"]) {
      await convert(join(nci60Folder, `${name}.tsv.gz`), join(folder, `${name}.npy`));
    }
  },
};

export async function folderOf({ shape, write }: Input): Promise<string> {
  const folder = join(workFolder, shape.replaceAll(",", "").replace(/\W+/g, "-"));
  const stamp = join(folder, "complete");
  if (!existsSync(stamp)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    await write(folder);
    writeFileSync(stamp, "");
    // Writing back to disk would otherwise compete with the first runs.
    execFileSync("sync");
  }
  return folder;
}

/** Its blocks. */
export async function filesOf(input: Input): Promise<string[]> {
  const folder = await folderOf(input);
  return readdirSync(folder)
    .filter((name) => /\.np[yz]$|^table\./.test(name))
    .map((name) => join(folder, name));
}

/** A synthetic sample sheet for a block with IDs: a group, an exposure, and so many measurements. */
export function sheetFor(block: string, count: number): string {
  const ids = readFileSync(block.replace(/npy$/, "samples.txt"), "utf8").trimEnd().split("\n");
  const normal = randomNormal.source(randomLcg(1))();
  const names = ["exposure", ...measurements(count)];
  const rows = ids.map((id, j) => [
    id,
    j % 2 ? "case" : "control",
    ...names.map(() => normal().toFixed(4)),
  ]);
  const file = join(dirname(block), "sheet.tsv");
  writeFileSync(
    file,
    [["sample", "group", ...names], ...rows].map((row) => `${row.join("\t")}\n`).join(""),
  );
  return file;
}

export function measurements(count: number): string[] {
  return Array.from({ length: count }, (_, k) => `x${k + 1}`);
}
