/* tWFOBI far above the usual size, each run beside one at the usual size. */

import { flopsOf } from "../floor.js";
import { filesOf, genome, type Tissues, tissues } from "../inputs.js";
import {
  asPercent,
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import { asPublished, inTurns, median, peakOf, timeLibrary } from "../timing.js";

export const scale: Suite = suiteOf(
  {
    "tenfold-fobi": tissues([2, 152, 4_472_590], 26),
    "biobank-fobi": tissues([2, 2000, 865_000], 26, "float32"),
  },
  measure,
);

async function measure(input: Tissues, { runs, machine }: Settings): Promise<Measurement> {
  const [files, usualFiles] = [await filesOf(input), await filesOf(genome)];
  const fobi = asPublished({ method: "tica" });
  // These warm the page cache.
  const first = timeLibrary(fobi, files);
  timeLibrary(fobi, usualFiles);
  const [usual, large] = inTurns(
    Math.min(runs, first.seconds > 10 ? 1 : 5),
    () => timeLibrary(fobi, usualFiles),
    () => timeLibrary(fobi, files),
  );
  const seconds = median(large);
  const rate = flopsOf(input.sizes, first.components) / seconds;
  return {
    cells: {
      Shape: input.shape,
      Components: `${first.components}`,
      Runs: `${large.length}`,
      "Library, s": inSeconds(seconds),
      "The usual size, s": inSeconds(median(usual)),
      Ratio: asRatio(seconds / median(usual)),
      "Peak MB": peakOf(large),
      "GFLOP/s": (rate / 1e9).toFixed(0),
      "Of dgemm": asPercent(rate / machine.flops),
    },
  };
}
