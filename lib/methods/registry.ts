import type { OptionSchema } from "../core/options.js";
import type { Dataset } from "../dataset/dataset.js";
import { cca, ccaOptions } from "./cca.js";
import type { Decomposition } from "./decomposition.js";
import { icluster, iclusterOptions } from "./icluster.js";
import { jive, jiveOptions } from "./jive.js";
import { mcia, mciaOptions } from "./mcia.js";
import { parafac, parafacOptions } from "./parafac.js";
import { ccaRemarks, iclusterRemarks, jiveRemarks, parafacRemarks } from "./remarks.js";
import { tensorOptions } from "./tensor/options.js";
import { tica, ticaOptions } from "./tica.js";
import { tpca } from "./tpca.js";

export interface Method {
  readonly summary: string;
  readonly options: OptionSchema;
  readonly fit: (dataset: Dataset, options: object) => Promise<Decomposition>;
  /** Options to show in the help, after the blocks. */
  readonly examples: readonly string[];
  /** Whether RMT sets the number of components as it stands, where none is given. */
  readonly countsByRmt?: boolean;
  /** What a reader should know of a fit, beyond its components: one sentence each. */
  readonly remarks?: (fit: Decomposition<never>) => string[];
}

/** Each entry is a command of the CLI. */
export const methods: Readonly<Record<string, Method>> = {
  tpca: {
    summary: "tensor PCA: the directions of most variance",
    options: tensorOptions,
    fit: tpca,
    countsByRmt: true,
    examples: ["--components 10 --normalize center"],
  },
  tica: {
    summary: "tensor ICA: independent sources of variation",
    options: ticaOptions,
    fit: tica,
    countsByRmt: true,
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
  jive: {
    summary: "JIVE: the variation that all blocks share, and each block's own",
    options: jiveOptions,
    fit: jive,
    remarks: jiveRemarks,
    examples: ["--components 3 --individual buccal=4,blood=2", "--ranks-by permutation"],
  },
  parafac: {
    summary: "PARAFAC: one pattern over blocks, samples and features for each component",
    options: parafacOptions,
    fit: parafac,
    remarks: parafacRemarks,
    examples: ["--components 4 --starts 30"],
  },
  icluster: {
    summary: "iCluster: clusters of samples, from sparse factors that the blocks share",
    options: iclusterOptions,
    fit: icluster,
    remarks: iclusterRemarks,
    examples: ["--clusters 4", "--clusters 2,3,4,5 --lambda 0.05,0.1,0.2"],
  },
  cca: {
    summary: "canonical correlation analysis, plain or sparse, of two or more blocks",
    options: ccaOptions,
    fit: cca,
    remarks: ccaRemarks,
    examples: ["--penalty auto --components 3", "--penalty 0.3 --match features"],
  },
};
