/* The components that several methods find. */

import type { Run } from "../core/run.js";
import { decreasingOrder, mean, range, sum } from "../core/vector.js";
import type { Matrix } from "../linalg/matrix.js";
import type { Decomposition } from "../methods/decomposition.js";
import { likenessByScores } from "./similarity.js";

/** Scores that correlate this well share half of their variance. */
export const AGREES = 0.7;

type Entrant = Pick<Decomposition, "scores" | "componentNames"> & {
  readonly method: string;
};

export interface Consensus {
  /** The first is the one that the others were matched to. */
  readonly members: readonly {
    readonly method: string;
    readonly component: string;
    readonly correlation: number;
  }[];
}

export interface Agreement {
  /** Those that the most methods find come first. No component is in two. */
  readonly groups: readonly Consensus[];
  /** Methods × methods: over the row's components, the mean of the best absolute correlation with any of the column's. */
  readonly overall: readonly (readonly number[])[];
}

export async function agreementOf(entrants: readonly Entrant[], run: Run): Promise<Agreement> {
  const table: Matrix[][] = await run.mapSerial(entrants, (a) =>
    run.mapSerial(entrants, async (b) => (await likenessByScores(a, b, run)).map(Math.abs)),
  );
  const isFree = entrants.map(({ componentNames }) => componentNames.map(() => true));
  const groupAround = (m: number, k: number): { m: number; k: number; correlation: number }[] => [
    { m, k, correlation: 1 },
    ...range(entrants.length).flatMap((other) => {
      const correlations = table[m][other].row(k).map((x, l) => (isFree[other][l] ? x : 0));
      const [best] = decreasingOrder(correlations);
      return other !== m && correlations[best] >= AGREES
        ? { m: other, k: best, correlation: correlations[best] }
        : [];
    }),
  ];

  const groups: Consensus[] = [];
  for (;;) {
    await run.checkpoint();
    const candidates = isFree.flatMap((own, m) =>
      own.flatMap((free, k) => (free ? [groupAround(m, k)] : [])),
    );
    const merits = candidates.map(
      (group) =>
        group.length + sum(group.map(({ correlation }) => correlation)) / (entrants.length + 1),
    );
    const members = candidates[decreasingOrder(merits)[0]] ?? [];
    if (members.length < 2) break;
    for (const { m, k } of members) isFree[m][k] = false;
    groups.push({
      members: members.map(({ m, k, correlation }) => ({
        method: entrants[m].method,
        component: entrants[m].componentNames[k],
        correlation,
      })),
    });
  }
  const overall = table.map((row) =>
    row.map((own) => mean(own.toRows().map((correlations) => Math.max(...correlations)))),
  );
  return { groups, overall };
}
