import type { Warning } from "../../core/errors.js";
import { counted } from "../../core/words.js";
import type { DataColumns } from "./measures.js";

/** Makes a value missing where its detection p-value is above the limit, if there is one. */
export class Masker {
  /** The columns to read: the data and their p-values, in the file's order. */
  readonly columns: readonly number[];
  private readonly pairs: readonly (readonly [value: number, p: number])[];
  private masked = 0;

  constructor(
    { data, detection }: DataColumns,
    private readonly limit = 1,
  ) {
    this.columns = detection ? [...data, ...detection].sort((a, b) => a - b) : data;
    const places = new Map(detection && this.columns.map((column, at) => [column, at]));
    this.pairs = detection?.map((p, j) => [places.get(data[j]) ?? 0, places.get(p) ?? 0]) ?? [];
  }

  /** From rows of `columns`, rows of the data alone. */
  apply(values: Float64Array): Float64Array {
    const { pairs, columns, limit } = this;
    if (pairs.length === 0) return values;
    const kept = new Float64Array(values.length / 2);
    for (let row = 0, out = 0; row < values.length; row += columns.length) {
      for (const pair of pairs) {
        const fails = values[row + pair[1]] > limit;
        kept[out++] = fails ? Number.NaN : values[row + pair[0]];
        this.masked += +fails;
      }
    }
    return kept;
  }

  warnings(file: string): Warning[] {
    const message = `${file}: Made ${counted(this.masked, "value")} missing, for a detection p-value above ${this.limit}.`;
    return this.masked > 0 ? [{ code: "VALUES_MASKED", message }] : [];
  }
}
