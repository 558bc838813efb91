/* What is particular to each vendor's table. All that they have in common is the one reader's. */

export interface Layout {
  /** As a result reports it. */
  readonly title: string;
  /** Matches one of the file's first lines. Without `aboveHeader`, that line is the header. */
  readonly marker: RegExp;
  /** Matches the line that the header follows. */
  readonly aboveHeader?: RegExp;
  /** What that line promises. */
  readonly declares?: (line: string) => Declared;
  /** A row of text below the header says what each column measures. */
  readonly hasMeasureRow?: boolean;
  /** A line that starts so ends the table. */
  readonly end?: { readonly mark: string; readonly isRequired: boolean };
  /** The names of the ID column, best first. */
  readonly ids?: readonly RegExp[];
  /** Names a second ID, for rows whose first is absent or repeated. */
  readonly qualifier?: RegExp;
  readonly sampleName?: (column: string) => string;
  /** What to do if there are no rows. */
  readonly whenEmpty?: string;
}

export interface Declared {
  readonly rows: number;
  readonly samples: number;
  /** Between the IDs and the samples. */
  readonly annotationColumns: number;
  /** Between the header and the features. */
  readonly annotationRows: number;
}

export const LAYOUT_NAMES = [
  "plain",
  "geo",
  "genomestudio",
  "gct",
  "firehose",
  "cbioportal",
  "gistic",
  "featurecounts",
] as const;

export const LAYOUTS: Readonly<Record<Exclude<(typeof LAYOUT_NAMES)[number], "plain">, Layout>> = {
  geo: {
    title: "GEO series matrix",
    marker: /^"?!series_/i,
    aboveHeader: /^"?!series_matrix_table_begin/i,
    end: { mark: "!series_matrix_table_end", isRequired: true },
    whenEmpty:
      "This series has its values only in its supplementary files: download those. This file still serves as their sample sheet.",
  },
  genomestudio: {
    title: "GenomeStudio report",
    marker: /^"?(GSGX Version|\[Sample .*Profile\])/i,
    aboveHeader: /^"?\[Sample .*Profile\]/i,
    end: { mark: "[", isRequired: false },
    ids: [/^probe_?id$/i, /^targetid$/i],
  },
  gct: {
    title: "GCT",
    marker: /^"?#1\.[23]\b[\s",;]*$/,
    aboveHeader: /^"?\d+\D+\d/,
    declares(line) {
      const [rows, samples, annotationColumns = 1, annotationRows = 0] = Array.from(
        line.match(/\d+/g) ?? [],
        Number,
      );
      return { rows, samples, annotationColumns, annotationRows };
    },
  },
  firehose: {
    title: "Firehose table",
    marker: /^"?(Hybridization|Sample).REF\b/i,
    hasMeasureRow: true,
  },
  cbioportal: {
    title: "cBioPortal table",
    marker: /^"?(Hugo.Symbol|Entrez.Gene.Id)\b/i,
    ids: [/^hugo.symbol$/i],
    qualifier: /^entrez.gene.id$/i,
  },
  gistic: {
    title: "GISTIC table",
    marker: /^"?Gene.Symbol\W+(Gene|Locus).ID\b/i,
    qualifier: /^(gene|locus).id$/i,
  },
  featurecounts: {
    title: "featureCounts table",
    marker: /^"?Geneid\W+Chr\W+Start\b/i,
    sampleName: (path) =>
      path
        .replace(/^.*[\\/]/, "")
        .replace(/([._]?Aligned\.\w+\.out|[._]sorted)?\.(bam|sam|cram)$/i, ""),
  },
};
