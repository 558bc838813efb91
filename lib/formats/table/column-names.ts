/* What a column's name says of it, in anyone's table. */

const anyOf = (...patterns: readonly RegExp[]): string =>
  patterns.map(({ source }) => source).join("|");
const whole = (...patterns: readonly RegExp[]): RegExp =>
  new RegExp(`^#?(?:${anyOf(...patterns)})$`, "i");

/** Where R, readr and pandas put the rows' numbers. */
export const ROW_NUMBER_NAME: RegExp =
  /^(|x|x\.\d|\.\.\.1|unnamed: [\d.]+|index|level_0|row|no\.?|#)$/i;

/** Of a spreadsheet's row or column of totals. */
export const SUMMARY_NAME: RegExp = /^((grand )?totals?|sum|mean|average):?$/i;

export const CHROMOSOME_NAME: RegExp = whole(
  /(chr|chrom|chromosome|seqnames)(.name|.\d\d|.hg\d\d)?/,
);

/** Annotation, unless it holds fractions. */
export const CODE_NAME: RegExp = whole(
  CHROMOSOME_NAME,
  /entrez.*|(gene|locus).?id|probeid(.[ab])?|address.?[ab]?(.id)?|unnamed: \d+|__index_level_\d__/,
  /(chrom|gene|tx|cpg)?.?(start|end|beg|stop)(.position|.hg\d\d)?|position|mapinfo|(genomic.)?coordinate(.\d\d)?/,
  /strand|width|cytoband|description|genome.build/,
);

/** Annotation, whatever it holds: sizes, and the statistics of DESeq2, edgeR and limma. */
export const STATISTIC_NAME: RegExp = whole(
  /(gene|effective|transcript|exon)?.?length|gc.content/,
  /basemean|log2foldchange|lfcse|stat|padj|logfc|logcpm|aveexpr|adj.p.val|fdr|q.?value/,
);

export const DETECTION_P = "detection p-value";

/** Of a sample's several columns, the one that is taken unasked, best first. */
export const MAIN_MEASURES: readonly RegExp[] = [
  /^avg.beta$/i,
  /^beta.value$/i,
  /^avg.signal$/i,
  /^normalized.count$/i,
];

const DETECTION = /detection(?:[._ -]?p(?:[._ -]?val(?:ue)?s?)?)?|det[._]?p|p[._ -]?val(?:ue)?s?/;

const MEASURES = anyOf(
  /avg.beta|beta.value|(?:avg|min|max).signal|signal.(?:a|b|grn|red)|(?:un)?methylated(?:.signal|.intensity)?/,
  /(?:avg.)?nbeads(?:.[ab])?|(?:bead|array).(?:stderr|stdev)(?:.[ab])?|narrays|(?:abs.|detection.)?call/,
  /value|signal|(?:lfq.)?intensity|ibaq|tpm|[fr]pkm|(?:expected.)?counts?|abundance|(?:effective.)?length/,
);

/** Quick to rule out on a header of half a million names. */
export const ANY_MEASURE: RegExp = new RegExp(`${DETECTION.source}|${MEASURES}`, "i");

/** The first column that the best of the patterns matches, or −1. */
export function findColumn(names: readonly string[], patterns: readonly RegExp[]): number {
  const matches = patterns.map((pattern) => names.findIndex((name) => pattern.test(name)));
  return matches.find((j) => j >= 0) ?? -1;
}

export interface Measured {
  /** Empty if the name has none. */
  readonly sample: string;
  /** Empty for a name that is only a sample's. */
  readonly measure: string;
}

/** Parts a name such as "S01.AVG_Beta" or "AVG_Signal-S01". `wanted` is one more measure, which the user names. */
export function measureSplitter(wanted?: string): (name: string) => Measured {
  const literal = wanted?.replace(/\W/g, "\\$&");
  const atEitherEnd = (words: string): RegExp =>
    // R numbers the repeats of a name.
    new RegExp(`^(${words})(?:\\.+\\d{1,4})?$|[._ -]+(${words})$|^(${words})[._ -]+`, "i");
  const isDetection = whole(DETECTION);
  const patterns = [`${MEASURES}|${DETECTION.source}`, ...(literal ? [literal] : [])].map(
    atEitherEnd,
  );
  return (name) => {
    for (const pattern of patterns) {
      const found = pattern.exec(name)?.findLast(Boolean);
      if (found)
        return {
          sample: name.replace(pattern, ""),
          measure: isDetection.test(found) ? DETECTION_P : found,
        };
    }
    return { sample: name, measure: "" };
  };
}
