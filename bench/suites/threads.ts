/* What a second thread gains, and what more would. */

import { cells, filesOf, genome, type Input, tissues } from "../inputs.js";
import {
  asPercent,
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import { asPublished, type Call, inTurns, median, type Timing, timeLibrary } from "../timing.js";

type Case = Call & { readonly input: Input };

const SERVER_CORES = 32;

export const threads: Suite = suiteOf<Case>(
  {
    "threads-fobi": { method: "tica", input: genome },
    "threads-jade": { method: "tica", options: { algorithm: "jade" }, input: genome },
    "threads-cohort-fobi": { method: "tica", input: tissues([2, 1000, 100_000], 26) },
    "threads-cells-mcia": { method: "mcia", input: cells(25_000) },
    "threads-cca": { method: "cca", input: genome },
    "threads-jive": { method: "jive", input: genome },
    "threads-parafac": { method: "parafac", input: genome },
    "threads-icluster": { method: "icluster", input: genome },
    "threads-scca": { method: "cca", options: { penalty: 0.1, components: 3 }, input: genome },
  },
  measure,
);

async function measure({ input, ...given }: Case, { runs }: Settings): Promise<Measurement> {
  const call = asPublished(given);
  const files = await filesOf(input);
  const on = (threads: number) => (): Timing =>
    timeLibrary({ ...call, options: { ...call.options, threads } }, files);
  const { seconds: first } = on(2)();
  const [one, two] = inTurns(Math.min(runs, first > 10 ? 1 : first > 1 ? 3 : runs), on(1), on(2));
  const serial = median(two.map(({ seconds, inPasses = 0 }) => seconds - inPasses)) / median(one);
  return {
    cells: {
      Shape: input.shape,
      "One thread, s": inSeconds(median(one)),
      "Two, s": inSeconds(median(two)),
      Gain: asRatio(median(one) / median(two)),
      "Serial fraction": asPercent(serial),
      [`Bound on ${SERVER_CORES} cores`]: asRatio(1 / (serial + (1 - serial) / SERVER_CORES)),
    },
  };
}
