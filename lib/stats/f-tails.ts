/* Very many p-values of the F distribution, to seven digits, by interpolation in tables that fill as they are used. */

import { fUpperTail } from "./distributions.js";

/** The log of the tail is smooth in r = √(df₁F). A table has so many points for each unit of r. */
const DENSITY = 64;
const LARGEST_R = 32;
/** The distribution no longer changes in nine digits. */
const ENDLESS = 1e12;

export class FTails {
  private readonly tables = new Map<number, Map<number, Float64Array>>();
  private df1 = 0;
  private df2 = 0;
  private logs: Float64Array = new Float64Array(0);

  upper(f: number, df1: number, freedom: number): number {
    const df2 = Math.min(freedom, ENDLESS);
    const place = DENSITY * Math.sqrt(df1 * f);
    if (!(place < DENSITY * LARGEST_R)) return fUpperTail(f, df1, df2);
    if (df1 !== this.df1 || df2 !== this.df2) this.select(df1, df2);
    const first = Math.max(0, Math.floor(place) - 1);
    const u = place - first;
    const { logs } = this;
    for (let k = first; k < first + 4; k++) if (logs[k] === 1) this.fill(k);
    // Lagrange's cubic through four points.
    const log =
      ((u - 1) * (u - 2) * (logs[first + 3] * u - logs[first] * (u - 3))) / 6 +
      (u * (u - 3) * (logs[first + 1] * (u - 2) - logs[first + 2] * (u - 1))) / 2;
    return Math.min(1, Math.exp(log));
  }

  private select(df1: number, df2: number): void {
    const byDf2 = this.tables.get(df1) ?? new Map<number, Float64Array>();
    this.logs = byDf2.get(df2) ?? new Float64Array(DENSITY * LARGEST_R + 3).fill(1);
    this.tables.set(df1, byDf2.set(df2, this.logs));
    this.df1 = df1;
    this.df2 = df2;
  }

  private fill(k: number): void {
    const { df1, df2 } = this;
    const f = (k / DENSITY) ** 2 / df1;
    this.logs[k] = Math.log(fUpperTail(f, df1, df2));
  }
}
