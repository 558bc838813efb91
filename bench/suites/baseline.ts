/* RMT, the tensor methods and MCIA, beside the same analyses in NumPy and SciPy. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadResult, Matrix } from "tensomics";
import { floorOf, flopsOf } from "../floor.js";
import {
  cells,
  filesOf,
  generated,
  genome,
  type Input,
  namedGenome,
  nci60,
  reshaped,
  small,
  tissues,
  workFolder,
} from "../inputs.js";
import {
  asPercent,
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import {
  asPublished,
  type Call,
  inTurns,
  median,
  ourResult,
  peakOf,
  type Timing,
  timeCli,
  timeLibrary,
  timePython,
  timeR,
} from "../timing.js";

interface Case extends Pick<Call, "options" | "repeats"> {
  readonly method: "rmt" | "tpca" | "twfobi" | "twjade" | "mcia";
  readonly input: Input;
  /** What NumPy must be told, since we find it out. */
  readonly peerFlag?: "--impute" | "--join";
  /** For a case that takes the peer long. */
  readonly mostRuns?: number;
  readonly suitsR?: boolean;
}

const mciaInput = (shape: string, kind: string): Input =>
  generated(shape, "make_mcia_inputs", kind);
const cellTypes = tissues([3, 47, 388_618], 11);

export const papers: Suite = suiteOf<Case>(
  {
    "genome-fobi": { method: "twfobi", input: genome },
    "genome-jade": { method: "twjade", input: genome },
    "genome-pca": { method: "tpca", input: genome },
    "genome-rmt": { method: "rmt", input: genome },
    "cell-types-fobi": { method: "twfobi", input: cellTypes },
    "cell-types-jade": { method: "twjade", input: cellTypes },
    "cohort-fobi": { method: "twfobi", input: tissues([2, 1000, 100_000], 26) },
    "small-rmt": { method: "rmt", input: small },
    "small-pca": { method: "tpca", input: small, suitsR: true },
    "small-fobi": { method: "twfobi", input: small, suitsR: true },
    "small-fobi-again": { method: "twfobi", input: small, repeats: 20 },
    "small-jade": { method: "twjade", input: small, suitsR: true },
    "nci60-mcia": { method: "mcia", input: nci60 },
    "filtered-mcia": { method: "mcia", input: mciaInput("4,193 × (2,000 + 32)", "filtered") },
    "genome-mcia": {
      method: "mcia",
      input: mciaInput("152 × (447,259 + 20,000)", "wide"),
      mostRuns: 1,
    },
    "cells-mcia": { method: "mcia", input: cells(4193), mostRuns: 5 },
    "cells-25k-mcia": { method: "mcia", input: cells(25_000), mostRuns: 1 },
    "cells-100k-mcia": { method: "mcia", input: cells(100_000), mostRuns: 1 },
  },
  measure,
);

const odd = tissues([2, 97, 310_001], 17);
const fiveBlocks = tissues([5, 61, 200_003], 13);

export const shapes: Suite = suiteOf<Case>(
  {
    "odd-fobi": { method: "twfobi", input: odd },
    "odd-jade": { method: "twjade", input: odd },
    "odd-cohort-pca": { method: "tpca", input: tissues([2, 333, 120_001], 20) },
    "one-block-fobi": { method: "twfobi", input: tissues([1, 211, 400_001], 19) },
    "five-blocks-fobi": { method: "twfobi", input: fiveBlocks },
    "five-blocks-jade": { method: "twjade", input: fiveBlocks },
    "float32-fobi": { method: "twfobi", input: tissues([2, 152, 447_259], 26, "float32") },
    "fortran-fobi": { method: "twfobi", input: reshaped(genome, "fortran") },
    "missing-fobi": { method: "twfobi", input: reshaped(genome, "missing"), peerFlag: "--impute" },
    "named-fobi": { method: "twfobi", input: namedGenome, peerFlag: "--join" },
    "shuffled-fobi": { method: "twfobi", input: reshaped(genome, "shuffled"), peerFlag: "--join" },
    "standardized-fobi": { method: "twfobi", input: genome, options: { normalize: "standardize" } },
    "many-fobi": { method: "twfobi", input: tissues([2, 301, 100_003], 120) },
    "many-jade": { method: "twjade", input: tissues([2, 151, 100_003], 50), mostRuns: 3 },
    "tall-fobi": {
      method: "twfobi",
      input: tissues([2, 3001, 499], 12),
      options: { components: 12 },
      mostRuns: 3,
    },
    "four-layers-mcia": {
      method: "mcia",
      input: mciaInput("517 × (20,531 + 24,776 + 1,046 + 187)", "layers"),
      mostRuns: 3,
    },
    "many-mcia": {
      method: "mcia",
      input: mciaInput("4,193 × (2,000 + 32)", "filtered"),
      options: { components: 30 },
      mostRuns: 3,
    },
  },
  measure,
);

const peerResult = join(workFolder, "numpy");

async function measure(spec: Case, settings: Settings): Promise<Measurement | undefined> {
  const { method, input, options = {}, repeats, peerFlag, mostRuns = Infinity, suitsR } = spec;
  if (input.needs && !existsSync(input.needs)) return undefined;
  const files = await filesOf(input);
  const variant = method === "twjade" ? { algorithm: "jade", band: "full" } : undefined;
  const call = asPublished({
    method: method.startsWith("tw") ? "tica" : method,
    options: { ...options, ...variant },
    repeats,
  });
  const peerFlags = Object.entries({ ...options, ...(repeats && { repeats }) })
    .map(([name, value]) => `--${name}=${value}`)
    .concat(peerFlag ?? []);
  const library = (): Timing => timeLibrary(call, files);
  const numpy = (): Timing =>
    timePython("numpy_baseline", method, ...files, ...peerFlags, "--out", peerResult);

  // This warms the page cache.
  const { components } = library();
  const runs = Math.min(settings.runs, mostRuns);
  const [own, theirs] = inTurns(runs, library, numpy);
  if (theirs[0].components !== components) throw new Error("The dimensions differ.");
  const [cli] = inTurns(Math.min(runs, 5), () => timeCli(call, files));

  const flops =
    input.sizes && flopsOf(input.sizes, method === "rmt" ? 0 : components, method === "twjade");
  const seconds = {
    ours: median(own),
    peer: median(theirs),
    floor: floorOf(settings.machine, files, flops),
  };
  const ratios = own.map((timing, run) => theirs[run].seconds / timing.seconds);
  const range = `${Math.min(...ratios).toFixed(1)}–${Math.max(...ratios).toFixed(1)}`;
  return {
    seconds,
    cells: {
      Shape: input.shape,
      Components: `${components}`,
      Runs: `${runs}`,
      "Library, s": inSeconds(seconds.ours),
      "NumPy, s": inSeconds(seconds.peer),
      "Ratio (range)": `${asRatio(seconds.peer / seconds.ours)}${runs > 1 ? ` (${range})` : ""}`,
      "Of floor": asPercent(seconds.floor / seconds.ours),
      "Peak MB": peakOf(own),
      "CLI, s": inSeconds(median(cli)),
      ...(settings.withR &&
        suitsR && { "R, s": inSeconds(timeR("tensorbss", method, ...files).seconds) }),
      Disagreement: method === "rmt" ? "" : (await disagreement()).toExponential(0),
    },
  };
}

/** 1 − |cos| between NumPy's scores and ours, for the component that agrees least. */
async function disagreement(): Promise<number> {
  const { scores } = await loadResult(ourResult);
  const file = readFileSync(join(peerResult, "scores.npy"));
  const values = new Uint8Array(file.subarray(-scores.data.byteLength));
  const peer = new Matrix(scores.rows, scores.columns, new Float64Array(values.buffer));
  const unit = (matrix: Matrix): Matrix =>
    matrix.copy().scaleColumns(matrix.columnSquares().map((squares) => squares ** -0.5));
  const cosines = unit(peer).transposedTimes(unit(scores));
  return Math.max(0, ...cosines.columnPeaks().map((cosine) => 1 - cosine));
}
