/* The features or genes that sets are drawn from. */

import { allIndices, range } from "../core/vector.js";
import type { IdList } from "../formats/id-list.js";

/** What the members of sets name: a block's features, or the genes that a manifest gives them. */
export interface Universe {
  readonly names: IdList;
  /** For genes: the rows of each one's features. */
  readonly rowsOf?: readonly (readonly number[])[];
  /** And the genes of each row. */
  readonly genesOf?: (row: number) => readonly number[];
  /** Those with a member here. Members are places in `names`. */
  readonly sets: readonly { readonly name: string; readonly members: Int32Array }[];
}

/** Genes that share most of their features, as the protocadherins do, are one piece of evidence. A set keeps the one that has the most. */
export function withoutSharedProbes(universe: Universe): Universe {
  const { names, rowsOf, genesOf, sets } = universe;
  if (!rowsOf || !genesOf) return universe;
  const families = allIndices(rowsOf.length);
  const familyOf = (gene: number): number => {
    while (families[gene] !== gene) gene = families[gene] = families[families[gene]];
    return gene;
  };
  const hasRelatives = new Uint8Array(rowsOf.length);
  const shared = new Int32Array(rowsOf.length);
  for (const [gene, rows] of rowsOf.entries()) {
    const others = rows.flatMap((row) => (genesOf(row).length > 1 ? genesOf(row) : []));
    for (const other of others) shared[other]++;
    for (const other of others) {
      if (other !== gene && 2 * shared[other] > Math.max(rows.length, rowsOf[other].length)) {
        families[familyOf(other)] = familyOf(gene);
        hasRelatives[gene] = 1;
      }
      shared[other] = 0;
    }
  }

  const isBetter = (a: number, b: number): boolean =>
    (rowsOf[a].length - rowsOf[b].length || +(names.at(a) < names.at(b))) > 0;
  const thinned = (members: Int32Array): Int32Array => {
    const best = new Map<number, number>();
    for (let i = 0; i < members.length; i++) {
      const gene = members[i];
      if (!hasRelatives[gene]) continue;
      const rival = best.get(familyOf(gene));
      if (rival === undefined || isBetter(gene, rival)) best.set(familyOf(gene), gene);
    }
    if (best.size === 0) return members;
    return members.filter((gene) => !hasRelatives[gene] || best.get(familyOf(gene)) === gene);
  };
  return {
    ...universe,
    sets: sets.map(({ name, members }) => ({ name, members: thinned(members) })),
  };
}

/** For each of a block's features, the genes that have it. */
export function genesByRow(
  rowsOf: readonly (readonly number[])[],
  features: number,
): (row: number) => readonly number[] {
  const alone = range(rowsOf.length).map((gene) => [gene]);
  const genes = new Array<readonly number[] | undefined>(features);
  for (const [gene, rows] of rowsOf.entries()) {
    for (const row of rows) genes[row] = genes[row]?.concat(gene) ?? alone[gene];
  }
  return (row) => genes[row] ?? [];
}
