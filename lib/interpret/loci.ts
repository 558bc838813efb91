/* A block's features in a probe manifest. */

import { gather, indicesWhere } from "../core/vector.js";
import { ABSENT } from "../formats/id-list.js";
import type { Locus, ManifestColumns } from "../formats/probe-manifest.js";
import { increasingOrder } from "../stats/ranks.js";

export interface Chromosome {
  readonly name: string;
  /** The block's features that it has, and where the last of them lies. */
  readonly rows: Int32Array;
  readonly length: number;
}

export const NOWHERE: Locus = { chromosome: null, position: null, genes: [] };

export class Loci {
  readonly found: number;
  readonly file: string;
  private genome?: Chromosome[];
  private byGene?: Map<string, number[]>;

  constructor(
    private readonly manifest: ManifestColumns,
    /** For each feature, its row in the manifest, or ABSENT. */
    private readonly entries: Int32Array,
  ) {
    this.file = manifest.file;
    this.found = indicesWhere(entries.length, (i) => entries[i] !== ABSENT).length;
  }

  at(row: number): Locus {
    return this.entries[row] === ABSENT ? NOWHERE : this.manifest.at(this.entries[row]);
  }

  /** Its position or, for want of one, its row in the manifest. */
  placeOf(row: number): number {
    return this.manifest.positionAt(this.entries[row]) ?? this.entries[row];
  }

  /** Numbers first, then X, Y and the rest. */
  chromosomes(): readonly Chromosome[] {
    this.genome ??= this.surveyGenome();
    return this.genome;
  }

  /** Its features that have a position, in the order of those. */
  along(chromosome: Chromosome): { rows: Int32Array; positions: Float64Array } {
    const positionOf = (row: number): number | null => this.manifest.positionAt(this.entries[row]);
    const placed = chromosome.rows.filter((row) => positionOf(row) !== null);
    const positions = Float64Array.from(placed, (row) => positionOf(row) as number);
    const order = increasingOrder(positions);
    return { rows: order.map((at) => placed[at]), positions: gather(positions, order) };
  }

  /** The rows of each gene's features. */
  genes(): ReadonlyMap<string, readonly number[]> {
    this.byGene ??= this.surveyGenes();
    return this.byGene;
  }

  private surveyGenome(): Chromosome[] {
    const found = new Map<string, { name: string; rows: number[]; length: number }>();
    for (let row = 0; row < this.entries.length; row++) {
      const entry = this.entries[row];
      const name = entry === ABSENT ? null : this.manifest.chromosomeAt(entry);
      if (name === null) continue;
      const own = found.get(name) ?? { name, rows: [], length: 0 };
      if (own.rows.push(row) === 1) found.set(name, own);
      own.length = Math.max(own.length, this.manifest.positionAt(entry) ?? 0);
    }
    const place = ({ name }: Chromosome): number =>
      Number(name) || (/^[XY]$/.test(name) ? 1e6 : 2e6);
    return [...found.values()]
      .map((own) => ({ ...own, rows: new Int32Array(own.rows) }))
      .sort((a, b) => place(a) - place(b) || (a.name < b.name ? -1 : 1));
  }

  private surveyGenes(): Map<string, number[]> {
    const rowsOf = new Map<string, number[]>();
    this.entries.forEach((entry, row) => {
      if (entry === ABSENT) return;
      for (const gene of this.manifest.genesAt(entry)) {
        if (!rowsOf.get(gene)?.push(row)) rowsOf.set(gene, [row]);
      }
    });
    return rowsOf;
  }
}
