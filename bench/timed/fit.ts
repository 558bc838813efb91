/* One call of the library, in a process of its own. usage: fit.js CALL FILE..., with CALL in JSON */

import { readFileSync } from "node:fs";
import {
  type CcaDetails,
  type Dataset,
  type Decomposition,
  ewas,
  type IclusterDetails,
  type JiveDetails,
  openDataset,
  type ParafacDetails,
} from "tensomics";
import { type Call, median } from "../timing.js";
import { methods } from "./methods.js";
import { watchPasses } from "./passes.js";

const [call, ...files] = process.argv.slice(2);
const { method, options, opening, repeats = 0 }: Call = JSON.parse(call);

type Fit = Partial<Pick<Decomposition, "scores" | "details" | "options"> & { dimension: number }>;

const total = (values: readonly number[]): number => values.reduce((a, b) => a + b);
const objectives: Record<string, (details: never) => number> = {
  jive: ({ varianceSplit }: JiveDetails) =>
    1 - total(Object.values(varianceSplit).map(({ residual }) => residual)) / files.length,
  parafac: ({ rSquared }: ParafacDetails) => rSquared,
  cca: ({ covariances }: CcaDetails) => total(covariances),
  icluster: ({ pod }: IclusterDetails) => 1 - pod,
};

let inPasses: (() => number) | undefined;

/** Its hidden variables stand for components. */
async function testEveryFeature(dataset: Dataset, given?: Call["options"]): Promise<Fit> {
  return { scores: (await ewas(dataset, given)).tests[0].hidden };
}

async function timed(): Promise<{ seconds: number; fit?: Fit }> {
  const began = performance.now();
  if (options?.threads) inPasses ??= watchPasses();
  const dataset = await openDataset(
    Object.fromEntries(files.map((file, t) => [`b${t}`, file])),
    opening,
  );
  const analyses = { ...methods, ewas: testEveryFeature, open: async () => undefined };
  const fit = await analyses[method as keyof typeof analyses](dataset, options);
  const seconds = (performance.now() - began) / 1000;
  dataset.close();
  return { seconds, fit };
}

const { seconds, fit } = await timed();
const later: number[] = [];
while (later.length < repeats) later.push((await timed()).seconds);

// On Linux, maxRSS starts from the parent's size.
const kibibytes =
  process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1])
    : process.resourceUsage().maxRSS;
console.log(
  JSON.stringify({
    seconds: repeats > 0 ? median(later) : seconds,
    megabytes: (kibibytes * 1024) / 1e6,
    components: fit?.scores?.columns ?? fit?.dimension,
    objective: objectives[method]?.(fit?.details as never),
    options: fit?.options,
    inPasses: inPasses?.(),
  }),
);
