/** Numbers of a fit that are worth a figure. The report draws them. */
export interface Chart {
  readonly id: string;
  readonly title: string;
  readonly caption: string;
  /** Signed weights are "cells", and percentages that add up "shares". Under "permuted", one row is named "observed". */
  readonly kind: "points" | "cells" | "shares" | "permuted";
  /** By name, a value for each of `across`. */
  readonly rows: Readonly<Record<string, readonly (number | null)[]>>;
  readonly across: readonly string[];
  /** The name of the values. */
  readonly axis: string;
  /** Of points; "free" need not start at 0. By default it is logarithmic where one value would flatten the rest. */
  readonly scale?: "log" | "free" | "linear";
}

export function featuresKept(rows: Chart["rows"], across: readonly string[]): Chart {
  const caption = "The penalty sets all other loadings to 0.";
  return {
    id: "features-kept",
    title: "Features with a weight",
    caption,
    kind: "points",
    rows,
    across,
    axis: "Features",
  };
}
