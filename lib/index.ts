export {
  type ErrorCode,
  InputError,
  type Place,
  TensomicsError,
  type Warning,
} from "./core/errors.js";
export { availableMemory as memoryBudget } from "./core/machine.js";
export { version } from "./core/package.js";
export type { Progress, RunOptions } from "./core/run.js";
export type { Dataset } from "./dataset/dataset.js";
export { type BlockInput, type OpenOptions, openDataset } from "./dataset/open.js";
export type { Agreement, Consensus } from "./evaluate/agreement.js";
export type { ComparedFit, Comparison, Resample } from "./evaluate/compare.js";
export { compare } from "./evaluate/compare.js";
export type {
  CompareOptions,
  SimulateOptions,
  StabilityOptions,
  StudyOptions,
} from "./evaluate/options.js";
export type { Recovery, Sensitivity } from "./evaluate/sensitivity.js";
export type { Simulation } from "./evaluate/simulation.js";
export { simulate } from "./evaluate/simulation.js";
export { stability } from "./evaluate/stability.js";
export type { PairedTest, Study, StudyRun, StudySummary } from "./evaluate/study.js";
export { study } from "./evaluate/study.js";
export type { AcrossTests } from "./ewas/across.js";
export { ewas } from "./ewas/ewas.js";
export type { EwasOptions } from "./ewas/options.js";
export type { Region } from "./ewas/regions.js";
export type { Ewas, EwasTest } from "./ewas/result.js";
export type { ContrastTests, FeatureTests, Statistics } from "./ewas/statistics.js";
export type { Orientation } from "./formats/labeled-matrix.js";
export { type GeneSet, readGeneSets, readIdList } from "./formats/lists.js";
export type { MatrixInput, SparseInput } from "./formats/memory.js";
export { type Locus, type ProbeManifest, readProbeManifest } from "./formats/probe-manifest.js";
export { readSampleSheet, type SampleSheet, type SheetColumn } from "./formats/sheet/read.js";
export {
  associate,
  cluster,
  commonDrivers,
  drivers,
  enrich,
  enrichChromosomes,
  gsea,
  kurtosis,
  specificity,
  topFeatures,
} from "./interpret/analyses.js";
export type { Associations } from "./interpret/associations.js";
export type { ChromosomeEnrichment } from "./interpret/chromosomes.js";
export type { Clusters, Membership } from "./interpret/clusters.js";
export type { FitInput, Table } from "./interpret/context.js";
export type { Enrichment } from "./interpret/enrichment.js";
export type {
  CommonDriver,
  DriverCount,
  Drivers,
  Kurtosis,
  RankedFeature,
} from "./interpret/features.js";
export type { SetEnrichment } from "./interpret/gsea.js";
export type {
  AssociateOptions,
  ChromosomeOptions,
  ClusterOptions,
  DriversOptions,
  EnrichOptions,
  GseaOptions,
  KurtosisOptions,
  SetInput,
  SheetInput,
  SpecificityOptions,
  TopFeaturesOptions,
} from "./interpret/options.js";
export type { Association } from "./interpret/outcomes.js";
export type { Tests } from "./interpret/significance.js";
export type { Specificity } from "./interpret/specificity.js";
export type { Convergence } from "./linalg/iteration.js";
export { Matrix } from "./linalg/matrix.js";
export { type CcaDecomposition, cca } from "./methods/cca/method.js";
export type { CcaOptions } from "./methods/cca/options.js";
export type { PenaltyTrial } from "./methods/cca/permutations.js";
export type { Significance } from "./methods/cca/significance.js";
export type { CcaDetails } from "./methods/cca/solve.js";
export type { Clustering } from "./methods/clustering.js";
export type {
  BlockFit,
  Decomposition,
  Predictor,
  Stability,
} from "./methods/decomposition.js";
export { type IclusterDecomposition, icluster } from "./methods/icluster/method.js";
export type { IclusterOptions } from "./methods/icluster/options.js";
export type { IclusterDetails } from "./methods/icluster/solve.js";
export type { IclusterTrial } from "./methods/icluster/trial.js";
export { type JiveDecomposition, jive } from "./methods/jive/method.js";
export type { JiveOptions } from "./methods/jive/options.js";
export type { JiveDetails, VarianceSplit } from "./methods/jive/solve.js";
export { globalLoadings, type MciaDecomposition, mcia } from "./methods/mcia/method.js";
export type { MciaOptions } from "./methods/mcia/options.js";
export type { MciaDetails } from "./methods/mcia/solve.js";
export { type ParafacDecomposition, parafac } from "./methods/parafac/method.js";
export type { ParafacOptions } from "./methods/parafac/options.js";
export type { ParafacDetails } from "./methods/parafac/solve.js";
export type { Spectrum } from "./methods/rank/spectrum.js";
export { type RmtOptions, type RmtResult, rmt } from "./methods/rmt.js";
export {
  type ModeDetails,
  type TensorDecomposition,
  type TensorDetails,
  tensorSources,
} from "./methods/tensor/result.js";
export { type TicaOptions, tica } from "./methods/tensor/tica.js";
export { type TpcaOptions, tpca } from "./methods/tensor/tpca.js";
export { type Conversion, type ConvertOptions, convert } from "./prepare/convert.js";
export type { PredictionInput } from "./prepare/replay.js";
export type { InputReport } from "./prepare/select.js";
export type { Finding } from "./report/findings.js";
export type { ReportOptions, SaveOptions } from "./report/options.js";
export { type Reported, type Saved, saveFigures, saveResult, writeReport } from "./report/save.js";
export { saveComparison, saveSimulation, saveStudy } from "./report/save-evaluation.js";
export { loadResult } from "./results/load.js";
export { type Prediction, type PredictOptions, predict } from "./results/predict.js";
