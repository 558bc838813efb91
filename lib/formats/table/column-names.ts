/* What a column's name says of it, in anyone's table. */

export const ID_NAME: RegExp =
  /^$|^unnamed: \d+$|^(\D*[^a-z\d]|gene|probe|feature|sample|target|ilmn|row|entrez)?(id|id.ref|mz|m\/z|index|name|feature|probe|gene|entrez|cpg|symbol|sample|protein)s?$/i;

/** Where R, readr and pandas put the rows' numbers. */
export const ROW_NUMBER_NAME: RegExp =
  /^(|x|x\.\d|\.\.\.1|unnamed: [\d.]+|index|level_0|row|no\.?|#)$/i;

export const SUMMARY_NAME: RegExp = /^((grand )?totals?|sum|mean|average)$/i;

/** Never a sample, though it may hold numbers. */
export const ANNOTATION_NAME: RegExp =
  /^(entrez.*|unnamed: \d+|(chr|chrom|chromosome|seqnames)(.name|.\d\d|.hg\d\d)?|(chrom|gene|tx|cpg)?.?(start|end|beg|stop)(.position|.hg\d\d)?|pos|position|mapinfo|(genomic.)?coordinate(.\d\d)?|strand|width|(gene|effective|transcript|exon)?.?length|(gene|locus).?id|gc(.content)?|cytoband|description|genome.build|address.?[ab]?(.id)?|probeid(.[ab])?)$/i;

/** A whole name, or one at either end of a sample's. R numbers the repeats. */
const DETECTION =
  /(^|[._ -]+)(detection[._ -]?p?[._ -]?(val(ue)?s?)?|p[._ -]?val(ue)?s?)(\.+\d+)?$|^detection[._ -]?p[._ -]?(val(ue)?s?)?[._ -]+/i;

/** Of a sample's several columns, the one that is taken unasked, best first. */
export const MAIN_MEASURES: readonly RegExp[] = [
  /^avg.beta$/i,
  /^beta.value$/i,
  /^avg.signal$/i,
  /^normalized.count$/i,
];

const MEASURE =
  /(?:^|[._ -]+)(avg.beta|beta.value|(?:avg|min|max).signal|intensity|signal.(?:a|b|grn|red)|(?:un)?methylated.(?:signal|intensity)|(?:avg.)?nbeads(?:.[ab])?|(?:bead|array).(?:stderr|stdev)(?:.[ab])?|narrays|abs.call)(?:\.+\d+)?$/i;

/** Quick to rule out on a header of half a million names. */
export const ANY_MEASURE: RegExp = /detection|p.?val|beta|signal|intensity|beads|std|narrays|call/i;

export const DETECTION_P = "detection p-value";

export interface Measured {
  /** Empty if the name has none. */
  readonly sample: string;
  /** Empty for a name that is only a sample's. */
  readonly measure: string;
}

/** "S01.AVG_Beta" as its two parts. `wanted` is a measure that the user names, and may also come first. */
export function splitMeasure(name: string, wanted?: string): Measured {
  if (DETECTION.test(name)) return { sample: name.replace(DETECTION, ""), measure: DETECTION_P };
  if (wanted) {
    const literal = wanted.replace(/^[._ -]+|[._ -]+$/g, "").replace(/\W/g, "\\$&");
    const sample = name.replace(new RegExp(`(^|[._ -]+)${literal}$|^${literal}[._ -]+`, "i"), "");
    if (sample !== name) return { sample, measure: wanted };
  }
  const match = MEASURE.exec(name);
  return match
    ? { sample: name.slice(0, match.index), measure: match[1] }
    : { sample: name, measure: "" };
}
