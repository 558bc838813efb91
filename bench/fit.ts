/* One fit through the library, in a process of its own. usage: fit.js METHOD FILE... */

import { openDataset, tica, tpca } from "tensomics";

const [method, ...files] = process.argv.slice(2);

const began = performance.now();
const dataset = await openDataset(Object.fromEntries(files.map((file, t) => [`b${t}`, file])));
const fit = await (method === "tpca"
  ? tpca(dataset)
  : tica(dataset, { algorithm: method === "twjade" ? "jade" : "fobi" }));
const seconds = (performance.now() - began) / 1000;

const megabytes = (process.resourceUsage().maxRSS * 1024) / 1e6;
console.log(JSON.stringify({ seconds, megabytes, components: fit.scores.columns }));
