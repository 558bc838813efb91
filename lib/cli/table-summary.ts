/* The analyses' tables, cut to a screen. */

import { brief, counted, grouped, percent, printable } from "../core/words.js";
import type { Cell } from "../formats/write.js";
import type { Associations } from "../interpret/associations.js";
import type { Clusters } from "../interpret/clusters.js";
import type { Table } from "../interpret/context.js";
import type { Tests } from "../interpret/significance.js";
import { isSignificant, SIGNIFICANT, type Tested } from "../interpret/significance.js";
import type { Specificity } from "../interpret/specificity.js";
import { clusterEvidence } from "../methods/clustering.js";
import { table } from "./summary.js";

const ROWS_SHOWN = 20;
const LONGEST_CELL = 48;

export function previewOf(
  rows: readonly object[],
  fields = Object.keys(rows[0] ?? {}),
  most = ROWS_SHOWN,
): string {
  if (rows.length === 0) return "There is none.";
  const format = (cell: Cell): string => {
    if (typeof cell === "number") return Number.isSafeInteger(cell) ? grouped(cell) : brief(cell);
    const text = printable([cell ?? ""].flat().join(", "));
    return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL - 1)}…` : text;
  };
  const cells = rows
    .slice(0, most)
    .map((row) => fields.map((field) => format((row as Record<string, Cell>)[field])));
  return (
    table([fields, ...cells]) +
    (rows.length > most ? `\n  … and ${grouped(rows.length - most)} more` : "")
  );
}

export function summarizeTests<Row extends Tested>(
  {
    rows,
    tests,
    selectivity,
    untested = [],
    notes = [],
  }: Tests<Row> & Partial<Pick<Associations, "untested" | "notes">>,
  fields: readonly (keyof Row & string)[],
): string {
  const found = rows.filter(isSignificant).length;
  return [
    `Of ${counted(tests, "test")}, ${grouped(found)} ${rows.length < tests && found === rows.length ? "passed --max-q and " : ""}${found === 1 ? "is" : "are"} significant at a false discovery rate of ${percent(SIGNIFICANT)}.${selectivity ? ` The selectivity is ${selectivity.toFixed(2)}.` : ""}`,
    ...(notes.length > 0 ? [notes.map(printable).join("\n")] : []),
    ...(rows.length > 0 ? [previewOf(rows, [...fields, "pValue", "qValue"])] : []),
    ...(untested.length > 0
      ? [
          untested
            .map(({ phenotype, reason }) => printable(`Not tested: ${phenotype}. ${reason}`))
            .join("\n"),
        ]
      : []),
  ].join("\n\n");
}

export function summarizeDrivers({
  rows,
  counts,
}: Table<object> & { counts?: readonly object[] }): string {
  return counts ? previewOf(counts, undefined, 3 * ROWS_SHOWN) : previewOf(rows);
}

export function summarizeSpecificity({ rows }: Table<Specificity>): string {
  const counts = new Map<string, Record<Specificity["class"], number>>();
  for (const { component, class: kind } of rows) {
    const own = counts.get(component) ?? { independent: 0, specific: 0, intermediate: 0 };
    own[kind]++;
    counts.set(component, own);
  }
  return previewOf(
    [...counts].map(([component, own]) => ({ component, ...own })),
    undefined,
    3 * ROWS_SHOWN,
  );
}

export function summarizeClusters({ rows, sizes, trials, pValue }: Clusters): string {
  const choice =
    trials.length > 1
      ? `, the best of 2 to ${trials.length + 1} by the Calinski–Harabasz index`
      : "";
  const clusters = sizes.map((samples, c) => ({
    cluster: c + 1,
    samples,
    "such as": rows
      .filter(({ cluster }) => cluster === c + 1)
      .slice(0, 5)
      .map(({ sample }) => sample),
  }));
  return `${counted(sizes.length, "cluster")}${choice}:\n\n${previewOf(clusters)}\n\n${clusterEvidence(pValue, rows.length)}`;
}
