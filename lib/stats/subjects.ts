import { groupedBy } from "../core/grouping.js";
import { range } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";

/** Samples in groups that are independent of each other. A family or a pair of twins is one subject here. */
export class Subjects {
  readonly members: readonly (readonly number[])[];

  /** Samples with the same label are one subject's. */
  constructor(labels: ArrayLike<number>) {
    this.members = [...groupedBy(range(labels.length), (j) => labels[j]).values()];
  }

  get count(): number {
    return this.members.length;
  }

  isConstantWithin(values: Float64Array): boolean {
    return this.members.every((own) => own.every((j) => values[j] === values[own[0]]));
  }

  /** Of each subject's rows. */
  sums({ columns, data }: Matrix): Matrix {
    const sums = new Matrix(this.count, columns);
    for (let c = 0; c < this.count; c++) {
      for (const j of this.members[c]) {
        for (let k = 0; k < columns; k++) sums.data[c * columns + k] += data[j * columns + k];
      }
    }
    return sums;
  }

  /** V^(−1/2)·variables, where V = I + ratio·11ᵀ in each subject. What was correlated so is then independent. */
  whitened(variables: Matrix, ratio: number): Matrix {
    const [sums, result] = [this.sums(variables), variables.copy()];
    const { columns, data } = result;
    for (let c = 0; c < this.count; c++) {
      const own = this.members[c];
      const share = (1 - 1 / Math.sqrt(1 + ratio * own.length)) / own.length;
      for (const j of own) {
        for (let k = 0; k < columns; k++) data[j * columns + k] -= share * sums.get(c, k);
      }
    }
    return result;
  }

  /** V^(−1/2)·1, which stands for the intercept among whitened variables. */
  whitenedIntercept(ratio: number): Float64Array {
    const ones = Matrix.build(this.members.flat().length, 1, () => 1);
    return this.whitened(ones, ratio).data;
  }
}
