/* The names that a column of IDs goes by. The patterns differ, because a wrong match costs something else in each place. */

const FEATURE = "gene|probe|feature|cpg";
const SUBJECT = "subject|patient|individual|donor|participant";
const KIN = `(${SUBJECT}|subj|indiv|volunteer|person|family|fam|pedigree|sibship|household|litter|twin ?(pair|set)|sib ?pair)`;
/** These may also name a kind, such as "MZ" or a strain, which then has few values. */
const KIN_OR_KIND = "twins?|pair|mouse|rat|animal";
const ID = "( ?(submitter |unique )?(id|identifier|no|nr|num|number|name|code|barcode|uuid))";
/** Before "donor", these speak of the donor and do not name one. */
const ATTRIBUTE = "(of|in|out|per|age|sex|gender|race|bmi|weight|height|status|type|group)";

/** In a matrix. It is broad, since the column's place and cells are weighed too. */
export const ID_NAME: RegExp = new RegExp(
  `^$|^unnamed: \\d+$|^(\\D*[^a-z\\d]|${FEATURE}|${SUBJECT}|sample|target|ilmn|row|entrez)?(${FEATURE}|id|id.ref|mz|m/z|index|name|entrez|symbol|sample|protein)s?$`,
  "i",
);

/** Above a list of IDs. It is narrow and minds case, as a match drops what could be a gene. */
export const LIST_HEADER: RegExp =
  /^(x|V1|[Ii][Dd]s?|ID_REF|IlmnID|TargetID|[Nn]ame)$|^([Pp]robe|CpG|cpg|[Gg]ene|[Ff]eature|[Ss]ample)s?([ _.]?(ID|[Ii]d|[Nn]ame|[Ss]ymbol)s?)?$/;

/** In a probe manifest, best first, so that a probe's ID wins over its gene's. */
export const MANIFEST_ID_NAMES: readonly RegExp[] = [
  /^ilmnid$/i,
  /^#?(probe.?id|id|targetid|id.ref|cpg|probe)$/i,
  /^(name|feature|gene.stable.id|ensembl.gene.id|gene.id)$/i,
];

/** What GEO and ArrayExpress put around a name. */
const WRAPPING = /^(characteristics|factor value) | ch[12]$/g;

/** "Sentrix_ID" and "sentrixId" as "sentrix id". */
export function wordsOf(name: string): string {
  const spaced = name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replace(/[^\p{L}\p{N}]+/gu, " ");
  return spaced.trim().toLowerCase().replace(WRAPPING, "");
}

function matching(pattern: string): (name: string) => boolean {
  const compiled = new RegExp(pattern);
  return (name) => compiled.test(wordsOf(name));
}

const SUBJECT_NAME = `^(${SUBJECT})$|\\b(${SUBJECT})${ID}$`;

export const namesSubjects = matching(SUBJECT_NAME);

/** Unlike a matrix, a sheet has many columns of codes, for its plates and batches too. */
export const namesIds = matching(
  `${SUBJECT_NAME}|\\b(id|identifier|barcode|accession|basename|mrn|ssn)$|^(sample|array|chip|slide|sentrix|(sample )?plate|batch)${ID}?$`,
);

/** Subjects, families or pairs. */
export const namesKin = matching(
  `^(?!.*\\b${ATTRIBUTE} ).*\\b${KIN}$|\\b(${KIN}( study)?|${KIN_OR_KIND}|case|pat|pt|ind)${ID}$|^(fid|iid|pid|rid|usubjid)$`,
);

export const mayNameKin = matching(`^(${KIN_OR_KIND}|id|orig ident)$`);
