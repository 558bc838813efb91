import type { OptionSchema } from "../core/options.js";
import type { Dataset } from "../dataset/dataset.js";
import type { Decomposition } from "./decomposition.js";
import { mcia, mciaOptions } from "./mcia.js";
import { tensorOptions } from "./tensor/options.js";
import { tica, ticaOptions } from "./tica.js";
import { tpca } from "./tpca.js";

export interface Method {
  readonly summary: string;
  readonly options: OptionSchema;
  readonly fit: (dataset: Dataset, options: object) => Promise<Decomposition>;
  /** Options to show in the help, after the blocks. */
  readonly examples: readonly string[];
}

/** Each entry is a command of the CLI. */
export const methods: Readonly<Record<string, Method>> = {
  tpca: {
    summary: "tensor PCA: the directions of most variance",
    options: tensorOptions,
    fit: tpca,
    examples: ["--components 10 --normalize center"],
  },
  tica: {
    summary: "tensor ICA: independent sources of variation",
    options: ticaOptions,
    fit: tica,
    examples: [
      "--algorithm jade --normalize standardize",
      "--algorithm jade --components 80 --band 2",
    ],
  },
  mcia: {
    summary: "multiple co-inertia analysis, or consensus PCA: blocks with different features",
    options: mciaOptions,
    fit: mcia,
    examples: [
      "--deflation global --normalize standardize",
      "--components 20 --block-scaling none",
    ],
  },
};
