/* The samples that a test can use, with what every test of them shares. */

import { gather, range } from "../core/vector.js";
import { predictorsOf, restricted, type Variable } from "../dataset/sheet/variables.js";
import { Matrix } from "../linalg/matrix.js";
import { alignedScores } from "../stats/aligned-ranks.js";
import { varianceRatios } from "../stats/mixed-model.js";
import { normalScores } from "../stats/ranks.js";
import { Subjects } from "../stats/subjects.js";
import type { Design } from "./design/design.js";

export class Cohort {
  /** Samples × components. */
  readonly scores: Matrix;
  /** Samples × the covariates' columns. */
  readonly covariates: Matrix;
  /** The same as regression takes them. Ranking bends what is left of a number's effect, so its ranks are there too. */
  readonly adjusters: Matrix;
  /** Undefined where these samples are independent. */
  readonly subjects?: Subjects;
  readonly adjustedFor: readonly Variable[];
  readonly isPlain: boolean;
  private ranked?: Matrix;
  private ratios?: number[];

  constructor(
    scores: Matrix,
    readonly samples: Int32Array,
    { covariates, related, isPlain }: Design,
  ) {
    this.scores = scores.pickRows(samples);
    this.adjustedFor = covariates.map((covariate) => restricted(covariate, samples));
    this.covariates = this.matrixOf(this.adjustedFor.flatMap((own) => predictorsOf(own)));
    const ranks = this.adjustedFor.flatMap(({ levels, values }) =>
      levels || isPlain ? [] : normalScores(values),
    );
    this.adjusters = Matrix.fromBlocks([[this.covariates, this.matrixOf(ranks)]]);
    this.isPlain = isPlain;
    const subjects = related && new Subjects(samples.map((j) => related.labels[j]));
    if (subjects && subjects.count < samples.length) this.subjects = subjects;
  }

  /** The scores as regression takes them. */
  get responses(): Matrix {
    this.ranked ??= this.isPlain ? this.scores : alignedScores(this.scores, this.adjusters);
    return this.ranked;
  }

  /**
   * For each component, the variance ratio that weighs the samples for a trait that varies within
   * subjects. It is at most the number of repeats, or a few of them would outweigh all the rest.
   */
  workingRatios(subjects: Subjects): number[] {
    const repeats = this.samples.length - subjects.count;
    this.ratios ??= varianceRatios(this.responses, this.adjusters, subjects, repeats);
    return this.ratios;
  }

  pick(values: Float64Array): Float64Array {
    return gather(values, this.samples);
  }

  matrixOf(columns: readonly Float64Array[]): Matrix {
    return columns.length > 0 ? Matrix.fromColumns(columns) : new Matrix(this.samples.length, 0);
  }

  get components(): number[] {
    return range(this.scores.columns);
  }
}
