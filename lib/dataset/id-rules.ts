import { optionName } from "../core/words.js";
import { IdList } from "../formats/id-list.js";
import type { Axis } from "../formats/labeled-matrix.js";

/** One way in which two spellings can be the same ID. */
export interface IdRule {
  /** Of the warning that reports its use. */
  readonly code: string;
  readonly axes: readonly Axis[];
  /** Gives IDs that may pair the same spelling. It takes one ID, or one on each line. */
  readonly keys: (ids: string) => string;
  /** One of a pair must be the key itself: CD4+ and CD4- share a key, and are not the same. */
  readonly isOneWay: boolean;
  /** Ends the phrase "they match …". */
  readonly how: string;
  /** For an ID that could pair in two ways. */
  readonly remedy: string;
}

const TCGA_SAMPLE = /^TCGA[-.](\w\w)[-.](\w{4})[-.](\d\d)[A-Z]?(?:[-.].*)?$/gim;
const TCGA_PATIENT = /^TCGA[-.](\w\w)[-.](\w{4})$/i;
/** Strand, conversion, Infinium type and replicate number. */
const PROBE_SUFFIX = /^((?:cg|ch|rs|nv)\S+)_[TB][CO][12]\d+$/gm;
const SPELL_ALIKE = "Spell each ID the same in every file.";

/** Tried in this order, each on the IDs that are still unpaired. */
export const ID_RULES: readonly IdRule[] = [
  {
    code: "CASE_IGNORED",
    axes: ["sample", "feature"],
    keys: (ids) => ids.toLowerCase(),
    isOneWay: false,
    how: "when letter case is ignored",
    remedy: SPELL_ALIKE,
  },
  {
    code: "R_NAMES_MATCHED",
    axes: ["sample", "feature"],
    keys: asRNames,
    isOneWay: true,
    how: "when the X that R puts in front is dropped, or its dots stand for other signs",
    remedy: `${SPELL_ALIKE} In R, read tables with check.names = FALSE.`,
  },
  {
    code: "BARCODES_SHORTENED",
    axes: ["sample"],
    keys: tcgaSampleOf,
    isOneWay: false,
    how: "when TCGA barcodes are cut to the sample's 15 characters",
    remedy: `Say how to merge the aliquots of a sample with ${optionName("replicates")}.`,
  },
  {
    code: "PROBE_SUFFIXES_IGNORED",
    axes: ["feature"],
    keys: dropProbeSuffixes,
    isOneWay: true,
    how: "when EPICv2 suffixes are dropped",
    remedy: `Say how to merge replicate probes with ${optionName("duplicates")}.`,
  },
];

/** As R's make.names spells them. */
function asRNames(ids: string): string {
  return ids.replace(/^(?=[^\p{L}.\n]|\.\d)/gmu, "X").replace(/[^\p{L}\p{N}._\n]/gu, ".");
}

function dropProbeSuffixes(ids: string): string {
  return ids.replace(PROBE_SUFFIX, "$1");
}

/** A TCGA barcode in upper case, with dashes, cut to 15 characters. Other IDs are unchanged. */
export function tcgaSampleOf(id: string): string {
  return id.replace(TCGA_SAMPLE, (_, site, patient, type) =>
    `TCGA-${site}-${patient}-${type}`.toUpperCase(),
  );
}

export function isTcgaSample(id: string): boolean {
  return id.search(TCGA_SAMPLE) === 0;
}

/** The patient that a sample's barcode names. */
export function tcgaPatientOf(id: string): string | undefined {
  return isTcgaSample(id) ? withDashes(id.slice(0, "TCGA-XX-XXXX".length)) : undefined;
}

/** The usual spelling of a patient's barcode; undefined for any other ID, a sample's included. */
export function asTcgaPatient(id: string): string | undefined {
  return TCGA_PATIENT.test(id) ? withDashes(id) : undefined;
}

function withDashes(barcode: string): string {
  return barcode.toUpperCase().replaceAll(".", "-");
}

/** The same list, if it has no EPICv2 suffixes. */
export function withoutProbeSuffixes(ids: IdList): IdList {
  return respelled(ids, dropProbeSuffixes);
}

/** Works on the list as one text. Returns the same list if nothing changes. */
export function respelled(ids: IdList, keys: IdRule["keys"]): IdList {
  const text = ids.toText();
  const changed = keys(text);
  return changed === text ? ids : IdList.fromLines(Buffer.from(changed));
}

/** One name for a sample that the blocks spell in these ways. */
export function cleanestSpelling(spellings: readonly string[]): string {
  const [first] = spellings;
  if (spellings.every((id) => id === first)) return first;
  if (spellings.every(isTcgaSample)) {
    const isOneAliquot = spellings.every((id) => withDashes(id) === withDashes(first));
    return isOneAliquot ? withDashes(first) : tcgaSampleOf(first);
  }
  return spellings.find((id) => id !== first && asRNames(id) === first) ?? first;
}
