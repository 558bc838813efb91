/* The normal equations J·β = u of a few coefficients, solved in place by the sweep operator. One object serves many features. */

/** A contrast may have this much weight outside what the data can estimate. */
const ESTIMABLE = 1e-6;

export class NormalEquations {
  /** [J u; uᵀ 0], and once solved [−J⁻ β; βᵀ −uᵀβ]. */
  private readonly entries: Float64Array;
  /** For each coefficient, the information that counts as none; once solved, −1 if it had more. */
  private readonly floors: Float64Array;
  private readonly side: number;

  constructor(private readonly size: number) {
    this.side = size + 1;
    this.entries = new Float64Array(this.side ** 2);
    this.floors = new Float64Array(size);
  }

  clear(): void {
    const { entries, floors } = this;
    for (let at = 0; at < entries.length; at++) entries[at] = 0;
    for (let a = 0; a < floors.length; a++) floors[a] = 0;
  }

  addInformation(a: number, b: number, value: number): void {
    this.entries[a * this.side + b] += value;
    if (a !== b) this.entries[b * this.side + a] += value;
  }

  addScore(a: number, value: number, floor: number): void {
    this.addInformation(a, this.size, value);
    this.floors[a] += floor;
  }

  /** Gives the rank. As in R, a coefficient that those before it span is left out. */
  solve(): number {
    const { entries, floors, side } = this;
    let rank = 0;
    for (let k = 0; k < this.size; k++) {
      const pivot = entries[k * side + k];
      if (!(pivot > floors[k])) continue;
      for (let a = 0; a < side; a++) {
        if (a === k) continue;
        const ratio = entries[a * side + k] / pivot;
        for (let b = 0; b < side; b++)
          if (b !== k) entries[a * side + b] -= ratio * entries[k * side + b];
        entries[a * side + k] = ratio;
      }
      for (let b = 0; b < side; b++) entries[k * side + b] = entries[b * side + k];
      entries[k * side + k] = -1 / pivot;
      floors[k] = -1;
      rank++;
    }
    return rank;
  }

  /** uᵀJ⁻u: the squares that the coefficients explain. */
  get explained(): number {
    return -this.entries[this.entries.length - 1];
  }

  /** cᵀβ, or NaN if the data cannot tell it. */
  estimate(contrast: Float64Array): number {
    const { size } = this;
    for (let k = 0; k < size; k++) {
      if (this.floors[k] < 0) continue;
      const gap = Math.abs(contrast[k] - this.along(contrast, k));
      if (gap > ESTIMABLE * Math.max(...contrast.map(Math.abs))) return Number.NaN;
    }
    return this.along(contrast, size);
  }

  /** cᵀJ⁻c. */
  variance(contrast: Float64Array): number {
    let total = 0;
    for (let k = 0; k < this.size; k++)
      if (this.floors[k] < 0) total -= contrast[k] * this.along(contrast, k);
    return total;
  }

  private along(contrast: Float64Array, row: number): number {
    let total = 0;
    for (let a = 0; a < this.size; a++)
      if (this.floors[a] < 0) total += contrast[a] * this.entries[row * this.side + a];
    return total;
  }
}
