/*
 * usage: npm run calibrate -- [--page] [--r] [--seed N] [--share FRACTION] [--skip CASE] [WORD...]
 * Runs the rows that have all of the words, and fails if one misses its goal.
 */

import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { Piscina } from "piscina";
import { markdown, replaceParts, rowsOfPart } from "../markdown.js";
import type { Verdicts } from "./scenario.js";
import { scenarios, type Task } from "./scenarios.js";

const PAGE = "docs/calibration.md";

const { values: flags, positionals: words } = parseArgs({
  options: {
    page: { type: "boolean", default: false },
    r: { type: "boolean", default: false },
    seed: { type: "string", default: "1" },
    share: { type: "string", default: "1" },
    skip: { type: "string", multiple: true, default: [] },
  },
  allowPositionals: true,
});
if (flags.r) process.env.TENSOMICS_WITH_R = "1";
const pool = new Piscina<Task, Verdicts>({
  filename: new URL("scenarios.js", import.meta.url).href,
  maxThreads: availableParallelism(),
  atomics: "disabled",
});

const shareRight = (verdicts: readonly Verdicts[], which: 0 | 1 = 0): number => {
  const scores = verdicts.flatMap((own) => (own[which] === undefined ? [] : Number(own[which])));
  return scores.reduce((a, b) => a + b) / scores.length;
};
const asPercent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

const rows: Record<string, string>[] = [];
for (const [scenario, own] of scenarios.entries()) {
  const { method, data, answer, goal, isRelative, isOfEachCase, cases } = own;
  const title = `${method}: ${data}: ${answer}`;
  if (!words.every((word) => title.toLowerCase().includes(word.toLowerCase()))) continue;
  const results: { name: string; verdicts: Verdicts[] }[] = [];
  for (const [index, { name, runs }] of cases.entries()) {
    if (flags.skip.includes(name)) continue;
    const began = performance.now();
    const tasks = Array.from({ length: Math.ceil(runs * Number(flags.share)) }, (_, run) =>
      pool.run({ scenario, case: index, run, seed: Number(flags.seed) }),
    );
    const verdicts = await Promise.all(tasks);
    const seconds = Math.round((performance.now() - began) / 1000);
    const published =
      verdicts[0][1] === undefined ? "" : ` (${asPercent(shareRight(verdicts, 1))} as published)`;
    console.error(
      `${title}: ${name}: ${asPercent(shareRight(verdicts))}${published} of ${tasks.length}, in ${seconds} s`,
    );
    results.push({ name, verdicts });
  }
  const all = results.flatMap(({ verdicts }) => verdicts);
  const [worst] = results.sort((a, b) => shareRight(a.verdicts) - shareRight(b.verdicts));
  const least = shareRight(worst.verdicts);
  const reached = isOfEachCase ? least : shareRight(all);
  if (reached < goal * (isRelative ? shareRight(all, 1) : 1)) process.exitCode = 1;
  rows.push({
    Method: `\`${method}\``,
    Data: data,
    "Right answer": answer,
    Runs: `${all.length}`,
    Goal: `${asPercent(goal)}${isRelative ? " of the published" : ""}`,
    Default: `**${asPercent(shareRight(all))}**`,
    "Its worst case": least < 1 && results.length > 1 ? `${asPercent(least)} (${worst.name})` : "",
    "As published": all[0][1] === undefined ? "" : asPercent(shareRight(all, 1)),
  });
}
await pool.close();
console.log(markdown(rows));
if (flags.page) replaceParts(PAGE, { calibration: markdown(withEarlier(rows)) });

/** Rows that were not run keep the figures that the page has. */
function withEarlier(fresh: Record<string, string>[]): Record<string, string>[] {
  const all = [...fresh, ...rowsOfPart(PAGE, "calibration")];
  return scenarios.flatMap<Record<string, string>>(
    ({ method, data, answer }) =>
      all.find(
        (row) =>
          row.Method === `\`${method}\`` && row.Data === data && row["Right answer"] === answer,
      ) ?? [],
  );
}
