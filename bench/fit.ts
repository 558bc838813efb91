/* One fit through the library, in a process of its own. usage: fit.js CALL FILE..., with CALL in JSON */

import { readFileSync } from "node:fs";
import {
  type CcaDetails,
  cca,
  type IclusterDetails,
  icluster,
  type JiveDetails,
  jive,
  mcia,
  openDataset,
  type ParafacDetails,
  parafac,
  tica,
  tpca,
} from "tensomics";

const [call, ...files] = process.argv.slice(2);
const methods = { tpca, tica, mcia, jive, parafac, icluster, cca };
const { method, options }: { method: keyof typeof methods | "open"; options?: object } =
  JSON.parse(call);

const total = (values: readonly number[]): number => values.reduce((a, b) => a + b);
const objectives: Record<string, (details: never) => number> = {
  jive: ({ varianceSplit }: JiveDetails) =>
    1 - total(Object.values(varianceSplit).map(({ residual }) => residual)) / files.length,
  parafac: ({ rSquared }: ParafacDetails) => rSquared,
  cca: ({ covariances }: CcaDetails) => total(covariances),
  icluster: ({ pod }: IclusterDetails) => 1 - pod,
};

const began = performance.now();
const dataset = await openDataset(Object.fromEntries(files.map((file, t) => [`b${t}`, file])));
const fit = method === "open" ? undefined : await methods[method](dataset, options);
const seconds = (performance.now() - began) / 1000;

// On Linux, maxRSS starts from the parent's size.
const kibibytes =
  process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1])
    : process.resourceUsage().maxRSS;
console.log(
  JSON.stringify({
    seconds,
    megabytes: (kibibytes * 1024) / 1e6,
    components: fit?.scores.columns,
    objective: objectives[method]?.(fit?.details as never),
    options: fit?.options,
  }),
);
