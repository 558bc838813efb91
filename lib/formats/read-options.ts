import * as v from "valibot";
import {
  described,
  fraction,
  oneOf,
  perBlock,
  type Resolved,
  text,
  wholeNumber,
} from "../core/options.js";
import { DELIMITERS } from "./delimiter.js";
import { ORIENTATIONS } from "./labeled-matrix.js";
import { LAYOUT_NAMES } from "./table/layouts.js";

const names = (what: string): v.GenericSchema<readonly string[]> => v.array(v.string(what), what);

/** Each overrides a guess about a file, or turns on a step that is off by default. */
export const readOptions = v.strictObject({
  orientation: described(
    perBlock(oneOf(ORIENTATIONS)),
    "how a table, Parquet or .npy file lies (default: found from its IDs)",
  ),
  layout: described(
    perBlock(oneOf(LAYOUT_NAMES)),
    "whose table it is (default: found from its first lines)",
  ),
  delimiter: described(
    perBlock(oneOf(Object.keys(DELIMITERS) as (keyof typeof DELIMITERS)[])),
    "what parts a table's cells",
  ),
  decimal: described(perBlock(oneOf([".", ","])), "the decimal mark in tables"),
  headerLine: described(
    perBlock(wholeNumber(1, 10_000)),
    "the line of a table that names its columns",
  ),
  idColumn: described(perBlock(text("NAME")), "the column with the rows' IDs, by name or number"),
  ignoreColumns: described(perBlock(names("a list of column names")), "columns that are not data"),
  dataColumns: described(
    perBlock(names("a list of column names")),
    "columns that are data, whatever they look like",
  ),
  measure: described(
    perBlock(text("NAME")),
    "which of each sample's columns to take, such as AVG_Beta",
  ),
  detectionP: described(
    perBlock(fraction()),
    "count a value as missing where its detection p-value is above this",
  ),
  featureTypes: described(
    v.optional(names("a list of feature types")),
    "the types to take from a 10x or .h5mu file, such as gene-expression (default: all)",
  ),
  layer: described(
    perBlock(text("NAME")),
    "the layer of an .h5ad or .h5mu file, or raw (default: X)",
  ),
});

/** For one file. */
export type ReadOptions = Resolved<v.InferOutput<typeof readOptions>>;

export type ReadOption = keyof ReadOptions;
