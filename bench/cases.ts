import { execFileSync } from "node:child_process";
import { existsSync, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export type MethodName = "tpca" | "twfobi" | "twjade";

export interface Shape {
  readonly blocks: number;
  readonly samples: number;
  readonly features: number;
  readonly sources: number;
  /** With lists of IDs beside the files. The peers read none. */
  readonly named?: boolean;
}

export interface Case {
  readonly method: MethodName;
  readonly shape: Shape;
}

const genome: Shape = { blocks: 2, samples: 152, features: 447_259, sources: 26 };
const cellTypes: Shape = { blocks: 3, samples: 47, features: 388_618, sources: 11 };
const cohort: Shape = { blocks: 2, samples: 1000, features: 100_000, sources: 26 };
const small: Shape = { ...genome, features: 10_062 };

export const cases: Readonly<Record<string, Case>> = {
  "genome-fobi": { method: "twfobi", shape: genome },
  "genome-jade": { method: "twjade", shape: genome },
  "genome-pca": { method: "tpca", shape: genome },
  "genome-fobi-ids": { method: "twfobi", shape: { ...genome, named: true } },
  "cell-types-fobi": { method: "twfobi", shape: cellTypes },
  "cell-types-jade": { method: "twjade", shape: cellTypes },
  "cohort-fobi": { method: "twfobi", shape: cohort },
  "small-pca": { method: "tpca", shape: small },
  "small-fobi": { method: "twfobi", shape: small },
  "small-jade": { method: "twjade", shape: small },
};

export const workFolder = "build/bench-data";
export const python: string = process.env.PYTHON ?? "python3";

/** Writes the synthetic blocks, unless an earlier run has. */
export function inputsFor(shape: Shape): string[] {
  const { blocks, samples, features, sources, named } = shape;
  const folder = join(workFolder, `${blocks}x${samples}x${features}${named ? "-ids" : ""}`);
  const files = Array.from({ length: blocks }, (_, t) => join(folder, `type${t + 1}.npy`));
  const stamp = join(folder, "complete");
  if (existsSync(stamp)) return files;

  if (named) {
    mkdirSync(folder, { recursive: true });
    inputsFor({ ...shape, named: false }).forEach((source, t) => {
      if (!existsSync(files[t])) linkSync(source, files[t]);
      writeFileSync(files[t].replace(/npy$/, "features.txt"), idLines("cg", features));
      writeFileSync(files[t].replace(/npy$/, "samples.txt"), idLines("GSM", samples));
    });
  } else {
    const sizes = [blocks, samples, features, sources].map(String);
    execFileSync(python, ["bench/peers/make_inputs.py", "ewas", folder, ...sizes]);
  }
  writeFileSync(stamp, "");
  // Writing back to disk would otherwise compete with the first runs.
  execFileSync("sync");
  return files;
}

function idLines(prefix: string, count: number): string {
  return Array.from({ length: count }, (_, i) => `${prefix}${`${i}`.padStart(8, "0")}\n`).join("");
}
