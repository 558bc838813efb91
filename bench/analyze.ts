/* One analysis of a saved result, in a process of its own. usage: analyze.js KIND RESULT OPTIONS, in JSON */

import { statSync } from "node:fs";
import {
  cluster,
  type Decomposition,
  drivers,
  enrich,
  gsea,
  loadResult,
  topFeatures,
  writeReport,
} from "tensomics";

const [kind, folder, json] = process.argv.slice(2);
const options = JSON.parse(json);
const isFound = ({ qValue }: { qValue: number }): boolean => qValue <= 0.05;

/** Each gives a count to show, or to hold against a peer's. */
const analyses: Record<string, (result: Decomposition) => Promise<number>> = {
  async report(result) {
    await writeReport(result, `${folder}.html`, { ...options, force: true });
    return statSync(`${folder}.html`).size;
  },
  async drivers(result) {
    await topFeatures(result, { top: 500 });
    return (await drivers(result)).rows.length;
  },
  enrich: async (result) => (await enrich(result, options)).rows.length,
  gsea: async (result) => (await gsea(result, options)).rows.filter(isFound).length,
  cluster: async (result) => (await cluster(result, options)).sizes[0],
};

const result = await loadResult(folder);
const began = performance.now();
const found = await analyses[kind](result);
console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, found }));
