/* The tests of every feature in one block, with ten covariates, beside limma, sva and NumPy. */

import {
  filesOf,
  firstNamed,
  genome,
  measurements,
  reshaped,
  sheetFor,
  small,
  type Tissues,
  tissues,
} from "../inputs.js";
import {
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import {
  inTurns,
  median,
  peakOf,
  type Timing,
  timeCli,
  timeLibrary,
  timePython,
  timeR,
} from "../timing.js";

const COVARIATES = 10;

interface Case {
  readonly input: Tissues;
  readonly surrogates: 0 | "auto";
  readonly test?: readonly string[];
  readonly hasNumPy?: boolean;
  /** R's time is taken on so many features, and scaled up in proportion. */
  readonly rowsForR?: number;
}

export const everyFeature: Suite = suiteOf<Case>(
  {
    "ewas-plain": { input: genome, surrogates: 0, hasNumPy: true, rowsForR: 447_259 },
    "ewas-gaps": { input: reshaped(genome, "missing"), surrogates: 0, rowsForR: 50_000 },
    "ewas-hidden": { input: genome, surrogates: "auto", hasNumPy: true, rowsForR: 10_000 },
    "ewas-small": { input: small, surrogates: "auto", hasNumPy: true },
    "ewas-columns": { input: genome, surrogates: 0, test: measurements(110).slice(COVARIATES) },
    "ewas-biobank": { input: tissues([2, 2000, 865_000], 26, "float32"), surrogates: "auto" },
  },
  measure,
);

async function measure(
  { input, surrogates, test = ["exposure"], hasNumPy, rowsForR }: Case,
  { runs, withR }: Settings,
): Promise<Measurement> {
  const [file] = await filesOf(firstNamed(input));
  const { features } = input.sizes;
  const sheet = sheetFor(file, COVARIATES + test.length);
  const options = { test, covariates: measurements(COVARIATES), surrogates };
  const call = { method: "ewas", options, opening: { samples: sheet } };
  // This warms the page cache.
  const first = timeLibrary(call, [file]);
  const [own, numpy, cli] = inTurns(
    first.seconds > 5 ? 1 : runs,
    () => timeLibrary(call, [file]),
    (): Timing[] =>
      hasNumPy
        ? [timePython("numpy_ewas", sheet, `${COVARIATES}`, `${first.components}`, file)]
        : [],
    (): number[] => (test.length === 1 && first.seconds <= 5 ? [timeCli(call, [file])] : []),
  );
  const inR =
    withR && rowsForR
      ? (timeR(
          "limma_sva",
          surrogates ? "sva" : "limma",
          sheet,
          `${COVARIATES}`,
          `${rowsForR}`,
          file,
        ).seconds *
          features) /
        rowsForR
      : undefined;
  const ours = median(own);
  const beside = (seconds: number | undefined): string =>
    seconds ? `${inSeconds(seconds)} (${asRatio(seconds / ours)})` : "";
  return {
    cells: {
      Shape: input.shape.replace("2 × ", ""),
      Columns: `${test.length}`,
      "Hidden variables": `${first.components}`,
      "Library, s": inSeconds(ours),
      "CLI, s": inSeconds(median(cli.flat()) || undefined),
      "Peak MB": peakOf(own),
      "NumPy, s": beside(median(numpy.flat())),
      "R, s": beside(inR),
    },
  };
}
