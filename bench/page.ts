/* Measurements as Markdown, and the manual's page on performance. */

import { writeFileSync } from "node:fs";
import { chartOf } from "./chart.js";
import { markdown, replaceParts } from "./markdown.js";
import { asPercent, asRatio, inSeconds, type Measurement } from "./suite.js";

/** With the description of the machine, as its run found it. */
export type Recorded = Measurement & { readonly machine: string };
export type Rows = readonly (Recorded & { readonly name: string })[];

const PAGE = "docs/performance.md";
const CHART = "docs/figures/speed.svg";
const WORST = 10;

export function tableOf(rows: Rows): string {
  return markdown(rows.map(({ name, cells }) => ({ Case: name, ...cells })));
}

/** Two rankings side by side, each with its worst first. */
export function gapsTable(rows: Rows): string {
  const ranked = (against: "peer" | "floor"): { name: string; ours: number; share: number }[] =>
    rows
      .flatMap(({ name, seconds }) =>
        seconds?.[against]
          ? [{ name, ours: seconds.ours, share: seconds[against] / seconds.ours }]
          : [],
      )
      .sort((a, b) => a.share - b.share);
  const [byPeer, byFloor] = [ranked("peer"), ranked("floor")];
  const named = (gap?: { name: string; ours: number }): string =>
    gap ? `${gap.name} (${inSeconds(gap.ours)} s)` : "";
  return markdown(
    Array.from({ length: WORST }, (_, i) => ({
      "Least ahead of its fastest peer": named(byPeer[i]),
      Ratio: byPeer[i] ? asRatio(byPeer[i].share) : "",
      "Furthest from its floor": named(byFloor[i]),
      "Of floor": byFloor[i] ? asPercent(byFloor[i].share) : "",
    })),
  );
}

export async function writePage(tables: Readonly<Record<string, Rows>>): Promise<void> {
  const measured = Object.entries(tables).filter(([, rows]) => rows.length > 0);
  const all = Object.values(tables).flat();
  const rowsOn = (machine: string): number => all.filter((row) => row.machine === machine).length;
  const parts: Record<string, string> = {
    machine: all.map(({ machine }) => machine).sort((a, b) => rowsOn(b) - rowsOn(a))[0],
    gaps: gapsTable(all),
    ...Object.fromEntries(measured.map(([title, rows]) => [title, tableOf(rows)])),
  };
  replaceParts(PAGE, parts);
  writeFileSync(CHART, await chartOf(tables));
}
