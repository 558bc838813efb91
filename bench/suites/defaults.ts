/* Each method with no options, and what the bulk rule's count adds to it. */

import { existsSync } from "node:fs";
import { filesOf, genome, type Input, nci60, small, tissues } from "../inputs.js";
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
  type Call,
  inTurns,
  median,
  peakOf,
  type Timing,
  timeCli,
  timeLibrary,
  timePython,
} from "../timing.js";

interface Case extends Call {
  readonly input: Input;
  /** NumPy's name for the same fit. */
  readonly peer?: string;
}

const biobank = tissues([2, 2000, 447_259], 26, "float32");

export const defaults: Suite = suiteOf<Case>(
  {
    "default-tica": { method: "tica", input: genome, peer: "twjade" },
    "default-tpca": { method: "tpca", input: genome, peer: "tpca" },
    "default-cohort-tica": { method: "tica", input: biobank },
    "default-cohort-tpca": { method: "tpca", input: biobank },
    "default-small-tica": { method: "tica", input: small, peer: "twjade" },
    "default-rmt": { method: "rmt", input: genome },
    "default-mcia": { method: "mcia", input: genome },
    "default-nci60-mcia": { method: "mcia", input: nci60 },
    "default-jive": { method: "jive", input: genome },
    "default-parafac": { method: "parafac", input: genome },
    "default-icluster": { method: "icluster", input: genome },
    "default-cca": { method: "cca", input: genome },
  },
  measure,
);

async function measure(
  { input, peer, method }: Case,
  { runs }: Settings,
): Promise<Measurement | undefined> {
  if (input.needs && !existsSync(input.needs)) return undefined;
  const files = await filesOf(input);
  // This warms the page cache.
  const { components, seconds } = timeLibrary({ method }, files);
  const isTensor = method === "tica" || method === "tpca";
  const uncounted = { method, options: { rankRule: "paper", components } };
  const flags = [`--components=${components}`, "--normalize=standardize"];
  const [own, without, theirs, cli] = inTurns(
    seconds > 5 ? Math.min(runs, 2) : runs,
    () => timeLibrary({ method }, files),
    (): Timing[] => (isTensor ? [timeLibrary(uncounted, files)] : []),
    (): Timing[] => (peer ? [timePython("numpy_baseline", peer, ...files, ...flags)] : []),
    (): number[] => (seconds > 15 ? [] : [timeCli({ method }, files)]),
  );
  const ours = median(own);
  const numpy = peer ? median(theirs.flat()) : undefined;
  return {
    seconds: { ours, peer: numpy },
    cells: {
      Shape: input.shape,
      Components: `${components}`,
      Runs: `${own.length}`,
      "Library, s": inSeconds(ours),
      "Peak MB": peakOf(own),
      "CLI, s": cli[0].length > 0 ? inSeconds(median(cli.flat())) : "",
      "The count adds": isTensor ? asPercent(ours / median(without.flat()) - 1) : "",
      "NumPy, s": numpy ? inSeconds(numpy) : "",
      Ratio: numpy ? asRatio(numpy / ours) : "",
    },
  };
}
