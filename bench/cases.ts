import { execFileSync } from "node:child_process";
import { existsSync, linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { convert } from "tensomics";

export interface Input {
  /** In words; it also names the folder. */
  readonly shape: string;
  readonly write: (folder: string) => unknown;
  /** What it needs that the project does not hold. */
  readonly needs?: string;
}

export interface Case {
  readonly method: "tpca" | "twfobi" | "twjade" | "mcia";
  readonly input: Input;
  /** For a case that takes the peer long. */
  readonly mostRuns?: number;
  readonly suitsR?: boolean;
}

export const workFolder = "build/bench-data";
export const python: string = process.env.PYTHON ?? "python3";

export function generated(shape: string, script: string, kind: string, ...sizes: number[]): Input {
  const write = (folder: string): unknown =>
    execFileSync(python, [`bench/peers/${script}.py`, kind, folder, ...sizes.map(String)]);
  return { shape, write };
}

export function tissues(blocks: number, samples: number, features: number, sources: number): Input {
  const shape = [blocks, samples, features].map((size) => size.toLocaleString("en")).join(" × ");
  return generated(shape, "make_inputs", "ewas", blocks, samples, features, sources);
}

export function cells(count: number): Input {
  const shape = `${count.toLocaleString("en")} × (33,538 sparse + 32)`;
  return generated(shape, "make_inputs", "cells", count);
}

export const genome: Input = tissues(2, 152, 447_259, 26);
const cellTypes = tissues(3, 47, 388_618, 11);
export const small: Input = tissues(2, 152, 10_062, 26);

export const namedGenome: Input = {
  shape: `${genome.shape}, with IDs`,
  async write(folder) {
    const idLines = (prefix: string, length: number): string =>
      Array.from({ length }, (_, i) => `${prefix}${`${i}`.padStart(8, "0")}\n`).join("");
    for (const [t, source] of (await filesOf(genome)).entries()) {
      linkSync(source, join(folder, `${t}.npy`));
      writeFileSync(join(folder, `${t}.features.txt`), idLines("cg", 447_259));
      writeFileSync(join(folder, `${t}.samples.txt`), idLines("GSM", 152));
    }
  },
};

const nci60Folder = join(process.env.TENSOMICS_SHARED ?? "../shared", "data/nci60");
const nci60: Input = {
  shape: "21 × (12,895 + 537 + 7,016)",
  needs: nci60Folder,
  async write(folder) {
    for (const name of ["mrna", "mirna", "prot"]) {
      await convert(join(nci60Folder, `${name}.tsv.gz`), join(folder, `${name}.npy`));
    }
  },
};

export const cases: Readonly<Record<string, Case>> = {
  "genome-fobi": { method: "twfobi", input: genome },
  "genome-jade": { method: "twjade", input: genome },
  "genome-pca": { method: "tpca", input: genome },
  "genome-fobi-ids": { method: "twfobi", input: namedGenome },
  "cell-types-fobi": { method: "twfobi", input: cellTypes },
  "cell-types-jade": { method: "twjade", input: cellTypes },
  "cohort-fobi": { method: "twfobi", input: tissues(2, 1000, 100_000, 26) },
  "small-pca": { method: "tpca", input: small, suitsR: true },
  "small-fobi": { method: "twfobi", input: small, suitsR: true },
  "small-jade": { method: "twjade", input: small, suitsR: true },
  "nci60-mcia": { method: "mcia", input: nci60 },
  "filtered-mcia": {
    method: "mcia",
    input: generated("4,193 × (2,000 + 32)", "make_mcia_inputs", "filtered"),
  },
  "genome-mcia": {
    method: "mcia",
    input: generated("152 × (447,259 + 20,000)", "make_mcia_inputs", "wide"),
    mostRuns: 3,
  },
  "cells-mcia": { method: "mcia", input: cells(4193) },
  "cells-25k-mcia": { method: "mcia", input: cells(25_000), mostRuns: 3 },
  "cells-100k-mcia": { method: "mcia", input: cells(100_000), mostRuns: 1 },
};

/** Writes it, unless an earlier run has. */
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
