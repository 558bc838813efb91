/* What adjusting adds to a fit, and fits of many samples. */

import { filesOf, type Input, measurements, namedGenome, sheetFor, tissues } from "../inputs.js";
import {
  asPercent,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import { type Call, inTurns, median, peakOf, type Timing, timeLibrary } from "../timing.js";

interface Case extends Call {
  readonly input: Input;
  readonly isAdjusted?: boolean;
}

const [panel, atlas] = [tissues([2, 20_000, 50], 4), tissues([2, 50_000, 10_000], 26, "float32")];
const ofEach = (prefix: string, methods: string, spec: Omit<Case, "method">): [string, Case][] =>
  methods.split(" ").map((method) => [`${prefix}-${method}`, { ...spec, method }]);

export const preparing: Suite = suiteOf(
  Object.fromEntries([
    ...ofEach("adjusted", "tica tpca mcia jive", { input: namedGenome, isAdjusted: true }),
    ...ofEach("panel", "tica jive cca", { input: panel }),
    ...ofEach("atlas", "tica tpca jive cca", { input: atlas }),
  ]),
  measure,
);

async function measure(
  { input, method, isAdjusted }: Case,
  { runs }: Settings,
): Promise<Measurement> {
  const files = await filesOf(input);
  const plain = { method, ...(isAdjusted && { opening: { samples: sheetFor(files[0], 100) } }) };
  const call = isAdjusted ? { ...plain, options: { adjust: measurements(20) } } : plain;
  // This warms the page cache.
  const first = timeLibrary(call, files);
  const [own, without] =
    first.seconds > 10
      ? [[first], []]
      : inTurns(
          runs,
          () => timeLibrary(call, files),
          (): Timing[] => (isAdjusted ? [timeLibrary(plain, files)] : []),
        );
  return {
    cells: {
      Shape: input.shape,
      Components: `${first.components}`,
      Runs: `${own.length}`,
      "Library, s": inSeconds(median(own)),
      "Peak MB": peakOf(own),
      "Adjusting adds": isAdjusted ? asPercent(median(own) / median(without.flat()) - 1) : "",
    },
  };
}
