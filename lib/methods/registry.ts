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
  /** Its name within a sentence, for a fit with these options. */
  readonly title: (options: Decomposition["options"]) => string;
  /** What to cite. */
  readonly sources: readonly string[];
  readonly options: OptionSchema;
  readonly fit: (dataset: Dataset, options: object) => Promise<Decomposition>;
  /** Options to show in the help, after the blocks. */
  readonly examples: readonly string[];
  /** Whether RMT sets the number of components as it stands, where none is given. */
  readonly countsByRmt?: boolean;
  /** What a reader should know of a fit, beyond its components: one sentence each. */
  readonly remarks?: (fit: Decomposition<never>) => string[];
}

export const TESCHENDORFF =
  "Teschendorff AE, Han J, Paul D, Virta J, Nordhausen K (2018). Tensorial blind source separation for improved analysis of multi-omic data. Genome Biology 19:76.";

/** Each entry is a command of the CLI. */
export const methods: Readonly<Record<string, Method>> = {
  tpca: {
    summary: "tensor PCA: the directions of most variance",
    title: () => "tensor PCA",
    sources: [TESCHENDORFF],
    options: tensorOptions,
    fit: tpca,
    countsByRmt: true,
    examples: ["--components 10 --normalize center"],
  },
  tica: {
    summary: "tensor ICA: independent sources of variation",
    title: ({ algorithm }) => `tensor ICA (${algorithm === "jade" ? "tWJADE" : "tWFOBI"})`,
    sources: [
      TESCHENDORFF,
      "Virta J, Li B, Nordhausen K, Oja H (2017). Independent component analysis for tensor-valued data. Journal of Multivariate Analysis, doi:10.1016/j.jmva.2017.09.008.",
    ],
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
    title: ({ deflation }) =>
      deflation === "global" ? "consensus PCA" : "multiple co-inertia analysis",
    sources: [
      "Mattessich M, Reyna J, Aron E, Ay F, Kilmer M, Kleinstein SH, Konstorum A. nipalsMCIA: flexible multi-block dimensionality reduction in R via non-linear iterative partial least squares.",
      "Hanafi M, Kohler A, Qannari EM (2011). Connections between multiple co-inertia analysis and consensus principal component analysis. Chemometrics and Intelligent Laboratory Systems 106:37.",
    ],
    options: mciaOptions,
    fit: mcia,
    examples: [
      "--deflation global --normalize standardize",
      "--components 20 --block-scaling none",
    ],
  },
  jive: {
    summary: "JIVE: the variation that all blocks share, and each block's own",
    title: () => "JIVE",
    sources: [
      "Lock EF, Hoadley KA, Marron JS, Nobel AB (2013). Joint and individual variation explained (JIVE) for integrated analysis of multiple data types. Annals of Applied Statistics 7:523.",
      TESCHENDORFF,
    ],
    options: jiveOptions,
    fit: jive,
    remarks: jiveRemarks,
    examples: ["--components 3 --individual buccal=4,blood=2", "--ranks-by permutation"],
  },
  parafac: {
    summary: "PARAFAC: one pattern over blocks, samples and features for each component",
    title: () => "PARAFAC",
    sources: [
      "Harshman RA (1970). Foundations of the PARAFAC procedure. UCLA Working Papers in Phonetics 16:1.",
      TESCHENDORFF,
    ],
    options: parafacOptions,
    fit: parafac,
    remarks: parafacRemarks,
    examples: ["--components 4 --starts 30"],
  },
  icluster: {
    summary: "iCluster: clusters of samples, from sparse factors that the blocks share",
    title: () => "iCluster",
    sources: [
      "Shen R, Olshen AB, Ladanyi M (2009). Integrative clustering of multiple genomic data types using a joint latent variable model with application to breast and lung cancer subtype analysis. Bioinformatics 25:2906.",
      TESCHENDORFF,
    ],
    options: iclusterOptions,
    fit: icluster,
    remarks: iclusterRemarks,
    examples: ["--clusters 4", "--clusters 2,3,4,5 --lambda 0.05,0.1,0.2"],
  },
  cca: {
    summary: "canonical correlation analysis, plain or sparse, of two or more blocks",
    title: ({ penalty }) => `${penalty === 1 ? "" : "sparse "}canonical correlation analysis`,
    sources: [
      "Witten DM, Tibshirani R, Hastie T (2009). A penalized matrix decomposition, with applications to sparse principal components and canonical correlation analysis. Biostatistics 10:515.",
      TESCHENDORFF,
    ],
    options: ccaOptions,
    fit: cca,
    remarks: ccaRemarks,
    examples: ["--penalty auto --components 3", "--penalty 0.3 --match features"],
  },
};
