/* One analysis of a saved result, in a process of its own. usage: analyze.js COMMAND RESULT OPTIONS BLOCK... */

import { statSync } from "node:fs";
import * as tensomics from "tensomics";

const [command, folder, json, ...files] = process.argv.slice(2);
const options = JSON.parse(json);
const open = (): Promise<tensomics.Dataset> =>
  tensomics.openDataset(Object.fromEntries(files.map((file, t) => [`b${t}`, file])));
const rowsOf = async (table: Promise<tensomics.Table<unknown>>): Promise<number> =>
  (await table).rows.length;

/** Each gives a count to show, or to hold against a peer's. */
const analyses: Record<string, (fit: tensomics.Decomposition) => Promise<number>> = {
  async report(fit) {
    await tensomics.writeReport(fit, `${folder}.html`, { ...options, force: true });
    return statSync(`${folder}.html`).size;
  },
  async drivers(fit) {
    await tensomics.topFeatures(fit, { top: 500 });
    return rowsOf(tensomics.drivers(fit));
  },
  phenotypes: (fit) => rowsOf(tensomics.associate(fit, options)),
  enrich: (fit) => rowsOf(tensomics.enrich(fit, options)),
  chromosomes: (fit) => rowsOf(tensomics.enrichChromosomes(fit, options)),
  specificity: (fit) => rowsOf(tensomics.specificity(fit, options)),
  gsea: async (fit) =>
    (await tensomics.gsea(fit, options)).rows.filter(({ qValue }) => qValue <= 0.05).length,
  cluster: async (fit) => (await tensomics.cluster(fit, options)).sizes[0],
  predict: async (fit) => (await tensomics.predict(fit, await open())).scores.rows,
  compare: async () => (await tensomics.compare(await open())).fits.length,
  async tica() {
    const dataset = await open();
    const fit = await tensomics.tica(dataset);
    const splits = options.stability;
    return (await tensomics.stability(fit, dataset, { splits })).scores.columns;
  },
};

const fit = await tensomics.loadResult(folder);
const began = performance.now();
const found = await analyses[command](fit);
console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, found }));
