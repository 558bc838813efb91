/* One fit through the library, in a process of its own. usage: fit.js METHOD FILE... */

import { readFileSync } from "node:fs";
import { type Dataset, type Decomposition, mcia, openDataset, tica, tpca } from "tensomics";

const [method, ...files] = process.argv.slice(2);

const fits: Record<string, (dataset: Dataset) => Promise<Decomposition>> = {
  tpca,
  mcia,
  twfobi: (dataset) => tica(dataset, { algorithm: "fobi" }),
  twjade: (dataset) => tica(dataset, { algorithm: "jade" }),
};

const began = performance.now();
const dataset = await openDataset(Object.fromEntries(files.map((file, t) => [`b${t}`, file])));
const fit = await fits[method](dataset);
const seconds = (performance.now() - began) / 1000;

// On Linux, maxRSS starts from the parent's size.
const kibibytes =
  process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1])
    : process.resourceUsage().maxRSS;
const megabytes = (kibibytes * 1024) / 1e6;
console.log(JSON.stringify({ seconds, megabytes, components: fit.scores.columns }));
