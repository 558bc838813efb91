/* Runs the cases that are named, or all, and prints their tables. With --page, it also writes them into the manual. */

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measureMachine } from "./floor.js";
import { workFolder } from "./inputs.js";
import { gapsTable, type Recorded, type Rows, tableOf, writePage } from "./page.js";
import type { Suite } from "./suite.js";
import { analyses } from "./suites/analyses.js";
import { papers, shapes } from "./suites/baseline.js";
import { competitors } from "./suites/competitors.js";
import { defaults } from "./suites/defaults.js";
import { everyFeature } from "./suites/ewas.js";
import { hosting } from "./suites/hosting.js";
import { overheads } from "./suites/overheads.js";
import { preparing } from "./suites/preparing.js";
import { readers } from "./suites/readers.js";
import { scale } from "./suites/scale.js";
import { threads } from "./suites/threads.js";

const suites: Readonly<Record<string, Suite>> = {
  defaults,
  papers,
  shapes,
  overheads,
  preparing,
  ewas: everyFeature,
  threads,
  competitors,
  analyses,
  readers,
  hosting,
  scale,
};

const { values: flags, positionals } = parseArgs({
  options: {
    runs: { type: "string", default: "9" },
    r: { type: "boolean", default: false },
    page: { type: "boolean", default: false },
  },
  allowPositionals: true,
});
const known = Object.entries(suites).flatMap(([name, suite]) => [name, ...Object.keys(suite)]);
if (!positionals.every((name) => known.includes(name)))
  throw new Error(`The suites and cases are ${known.join(", ")}.`);
const isWanted = (...names: string[]): boolean =>
  positionals.length === 0 || names.some((name) => positionals.includes(name));

const machine = measureMachine();
const settings = { runs: Number(flags.runs), withR: flags.r, machine };
console.log(machine.description);

// All of it takes most of an hour, so each case's latest measurement is kept, and the page can be renewed in parts.
const record = join(workFolder, "measured.json");
mkdirSync(workFolder, { recursive: true });
const kept: Record<string, Recorded> = existsSync(record)
  ? JSON.parse(readFileSync(record, "utf8"))
  : {};
const fresh: typeof kept = {};
const rowsOf = (suite: Suite, from: typeof kept): Rows =>
  Object.keys(suite).flatMap((name) => (from[name] ? [{ name, ...from[name] }] : []));

for (const [title, suite] of Object.entries(suites)) {
  for (const [name, measure] of Object.entries(suite)) {
    if (!isWanted(title, name)) continue;
    if (process.stderr.isTTY) console.error(`${name}…`);
    const measurement = await measure(settings);
    if (measurement) kept[name] = fresh[name] = { ...measurement, machine: machine.description };
    else console.error(`Skipped ${name}, whose input is not here.`);
    writeFileSync(record, JSON.stringify(kept));
  }
  const rows = rowsOf(suite, fresh);
  if (rows.length > 0) console.log(`\n${tableOf(rows)}`);
}

const all = Object.values(suites).flatMap((suite) => rowsOf(suite, fresh));
if (all.length > 10) console.log(`\n${gapsTable(all)}`);
if (flags.page) {
  const tables = Object.entries(suites).map(([title, suite]) => [title, rowsOf(suite, kept)]);
  await writePage(Object.fromEntries(tables));
}
