/* Where each probe lies, and its genes: Illumina's manifests, and any table with such columns. */

import { InputError } from "../core/errors.js";
import { resolveOptions } from "../core/options.js";
import { Run, type RunOptions, runOptions } from "../core/run.js";
import { quoted } from "../core/words.js";
import { delimiterOf } from "./delimiter.js";
import type { IdList } from "./id-list.js";
import { MANIFEST_ID_NAMES } from "./id-names.js";
import { withLineBatches } from "./line-batches.js";
import { type Above, readBody } from "./table/body.js";
import { findColumn } from "./table/column-names.js";
import { isMissing } from "./table/dialect.js";
import { Opening } from "./table/opening.js";
import { toRow } from "./table/rows.js";

export interface Locus {
  /** Without "chr". */
  readonly chromosome: string | null;
  readonly position: number | null;
  /** Without repeats. */
  readonly genes: readonly string[];
}

export interface ProbeManifest {
  readonly file: string;
  readonly featureIds: readonly string[];
  /** Of the feature at this place in `featureIds`. */
  at(index: number): Locus;
}

/** The same, a field at a time, for code that visits every probe. */
export class ManifestColumns implements ProbeManifest {
  private readonly chromosomeNames = new Map<string, string | null>();

  constructor(
    readonly file: string,
    readonly ids: IdList,
    private readonly chromosomes?: IdList,
    private readonly positions?: IdList,
    private readonly genes?: IdList,
  ) {}

  get featureIds(): readonly string[] {
    return this.ids.toArray();
  }

  at(index: number): Locus {
    return {
      chromosome: chromosomeIn(this.chromosomes?.at(index)),
      position: positionIn(this.positions?.at(index)),
      genes: genesIn(this.genes?.at(index)),
    };
  }

  chromosomeAt(index: number): string | null {
    const cell = this.chromosomes?.toArray()[index] ?? "";
    if (!this.chromosomeNames.has(cell)) this.chromosomeNames.set(cell, chromosomeIn(cell));
    return this.chromosomeNames.get(cell) ?? null;
  }

  positionAt(index: number): number | null {
    return positionIn(this.positions?.toArray()[index]);
  }

  genesAt(index: number): string[] {
    return genesIn(this.genes?.toArray()[index]);
  }
}

/** Illumina puts unmapped probes at 0 on chromosome 0. */
export function chromosomeIn(cell = ""): string | null {
  const name = cell
    .replace(/^chr/i, "")
    .replace(/^([xy]|mt?)$/i, (letters) => letters.toUpperCase());
  return isMissing(cell) || /^[0*]?$/.test(name) ? null : name;
}

function positionIn(cell = ""): number | null {
  const isGrouped = /^\d{1,3}([,.'\s]\d{3})+$/.test(cell);
  return Number(isGrouped ? cell.replace(/\D/g, "") : cell) || null;
}

function genesIn(cell = ""): string[] {
  if (isMissing(cell)) return [];
  return [...new Set(cell.split(/\s*(?:[;,]|\/\/\/)\s*/))].filter(
    (name) => name !== "" && name !== ".",
  );
}

/** The names that each column goes by, best first. */
const COLUMNS = {
  id: MANIFEST_ID_NAMES,
  chromosome: [/^(cpg.chrm|chr|chrom|chromosome|seqnames)$/i, /^chromosome\W?(scaffold)?.name$/i],
  position: [
    /^(mapinfo|pos|position)$/i,
    /^(cpg.beg|start|chromstart|start.position|gene.start.*)$/i,
  ],
  genes: [
    /^ucsc.refgene.name$/i,
    /^(genesuniq|genes?|gene.names?|gene.symbols?|hgnc.symbol|symbol)$/i,
  ],
};

/** A line that may be the header, as it names a column of chromosomes or genes. */
const HEADER =
  /(^|[\t,; ])"?(cpg.chrm|chr|chrom|chromosome.*|seqnames|ucsc.refgene.name|genes?(.name|.symbol)?|symbol)"?\s*([\t,; ]|$)/i;

export async function readProbeManifest(
  file: string,
  options: RunOptions = {},
): Promise<ProbeManifest> {
  const run = Run.start(resolveOptions(runOptions, options)).stage("reading");
  return withLineBatches(file, run, (batches) => parse(new Opening(batches, file), run));
}

export async function manifestFrom(
  given: string | ProbeManifest,
  { signal }: Run,
): Promise<ManifestColumns> {
  return (
    typeof given === "string" ? await readProbeManifest(given, { signal }) : given
  ) as ManifestColumns;
}

async function parse(opening: Opening, run: Run): Promise<ProbeManifest> {
  const { file } = opening;
  const { header, columns } = await findHeader(opening);
  const texts = Object.values(columns)
    .filter((j) => j >= 0)
    .sort((a, b) => a - b);
  const body = await readBody(opening, header, { numbers: [], texts, decimal: "." }, () => {}, run);
  const [ids, chromosomes, positions, genes] = Object.values(columns).map(
    (j): IdList | undefined => body.texts[texts.indexOf(j)],
  );
  if (!ids?.first(1000).some(Boolean)) {
    throw new InputError(
      "EMPTY_INPUT",
      `Its column ${quoted(header.names[columns.id])} holds no IDs.`,
      "Give a row for each feature, with its ID.",
      { file },
    );
  }
  return new ManifestColumns(file, ids, chromosomes, positions, genes);
}

async function findHeader(
  opening: Opening,
): Promise<{ header: Above; columns: Record<keyof typeof COLUMNS, number> }> {
  for (
    let found = await opening.find(HEADER);
    found;
    found = await opening.find(HEADER, found.line + 1)
  ) {
    const lines = (await opening.preview(found.line)).slice(0, 2);
    const delimiter = delimiterOf(lines.map(({ text }) => text));
    const [{ cells, width, line }, next] = lines.map((own) => toRow(own, delimiter));
    // R's write.table puts no name above the IDs.
    const names = [...(next?.width === cells.length + 1 ? [""] : []), ...cells.slice(0, width)];
    const find = (patterns: readonly RegExp[]): number => findColumn(names, patterns);
    const columns = {
      id: find([...COLUMNS.id, /^$/]),
      chromosome: find(COLUMNS.chromosome),
      position: find(COLUMNS.position),
      genes: find(COLUMNS.genes),
    };
    if (columns.id < 0 || Math.max(columns.chromosome, columns.genes) < 0) continue;
    const isIllumina = (await opening.preview(1)).some(({ text }) => /^"?\[Assay\]/i.test(text));
    const end = { mark: isIllumina ? "[Controls]" : "!platform_table_end", isRequired: isIllumina };
    return { header: { delimiter, line, lastLine: line, names, end }, columns };
  }
  throw new InputError(
    "BAD_HEADER",
    "No header names a column of IDs, and one of chromosomes or genes.",
    'Give an Illumina manifest, or a table with the columns "id", "chr", "position" and "gene".',
    { file: opening.file },
  );
}
