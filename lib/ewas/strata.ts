/*
 * Related samples make two independent regressions: one between the subjects' means, and one within
 * the subjects. Each has a variance of its own for every feature, so no correlation is assumed.
 */

import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { type Block, narrowed, viewOfBlock } from "../dataset/dataset.js";
import { merged } from "../dataset/repeats.js";
import { Matrix } from "../linalg/matrix.js";
import type { Storage } from "../native/addon.js";
import { DataMatrix } from "../prepare/data-matrix.js";
import { Basis } from "../stats/basis.js";
import { Subjects } from "../stats/subjects.js";
import { type Design, predictorMatrix } from "./design.js";

/** Units whose noise is independent, given the basis. */
export interface Stratum {
  /** Where the units are means, the samples in each. */
  readonly sizes?: Int32Array;
  /** Features × units. */
  readonly x: DataMatrix;
  /** The same on the beta scale, where x has M-values. */
  readonly betas?: DataMatrix;
  /** Of what is adjusted for. */
  readonly basis: Basis;
  /** From a row for each sample to one for each unit, and back. */
  readonly ofSamples: (variables: Matrix) => Matrix;
  readonly toSamples: (variables: Matrix) => Matrix;
}

/** `hold` is told of each new storage, which must be closed after use. */
export async function strataOf(
  block: Block,
  { samples, tested, covariates, related }: Design,
  hasGaps: boolean,
  hold: (storage: Storage) => void,
  run: Run,
): Promise<Stratum[]> {
  const adjusting = predictorMatrix(covariates, samples.length);
  const both = async (
    make: (own: Block) => Block | Promise<Block>,
  ): Promise<Pick<Stratum, "x" | "betas">> => {
    const of = async (own: Block): Promise<DataMatrix> => {
      const isWhole = samples.length === own.samples.ids.length;
      return new DataMatrix(
        viewOfBlock(await make(isWhole ? own : narrowed(own, "sample", samples))),
      );
    };
    return { x: await of(block), betas: block.betas && (await of(block.betas)) };
  };
  if (!related) {
    const same = (variables: Matrix): Matrix => variables;
    const basis = Basis.of(adjusting);
    return [{ ...(await both((own) => own)), basis, ofSamples: same, toSamples: same }];
  }

  const subjects = new Subjects(related.labels);
  const sizes = Int32Array.from(subjects.members, ({ length }) => length);
  const groupOf = new Int32Array(samples.length);
  for (const [c, own] of subjects.members.entries()) for (const j of own) groupOf[j] = c;
  const meansOf = (variables: Matrix): Matrix =>
    subjects.sums(variables).map((total, c) => total / sizes[c]);
  const repeated = subjects.members.filter(({ length }) => length > 1);
  const units = Int32Array.from(repeated.flat());
  const owners = repeated.flatMap((own, c) => own.map(() => c));
  const indicators = Matrix.build(units.length, repeated.length, (u, c) => +(owners[u] === c));
  const toSamples = (variables: Matrix): Matrix => {
    const all = new Matrix(samples.length, variables.columns);
    for (const [u, j] of units.entries()) all.row(j).set(variables.row(u));
    return all;
  };

  // A mean over some of a subject's samples would keep the effects of what differs between those.
  const withinEffectsRemoved = async (x: DataMatrix): Promise<DataMatrix> => {
    const levels = Basis.of(toSamples(indicators));
    const all = predictorMatrix([...covariates, ...tested], samples.length);
    const varying = levels.beyond(all.minus(meansOf(all).pickRows(groupOf))).transposed();
    const whole = levels.with(varying).withIntercept();
    return (await x.adjusted(whole.transposed(), whole.times(varying), varying, run)).x;
  };
  const isUneven =
    hasGaps && [...covariates, ...tested].some(({ values }) => !subjects.isConstantWithin(values));
  const between: Stratum = {
    sizes,
    ...(await both(async (own) => {
      const x = new DataMatrix(viewOfBlock(own));
      const { view } = isUneven ? await withinEffectsRemoved(x) : x;
      const means = await merged(own, "sample", { groupOf, sizes }, "mean", run, view);
      hold(means.storage);
      return means;
    })),
    basis: Basis.of(withoutRounding(meansOf(adjusting))),
    ofSamples: (variables) => withoutRounding(meansOf(variables)),
    toSamples: (variables) => variables.pickRows(groupOf),
  };

  const within: Stratum = {
    ...(await both((own) => narrowed(own, "sample", units))),
    basis: Basis.of(Matrix.fromBlocks([[indicators, adjusting.pickRows(units)]])),
    ofSamples: (variables) => variables.pickRows(units),
    toSamples,
  };
  return [between, within];
}

/** Means that differ only in their last digits, as in a balanced design, are equal. */
function withoutRounding(means: Matrix): Matrix {
  const peaks = means.columnPeaks();
  const isFlat = range(means.columns).map((k) =>
    means.column(k).every((value) => Math.abs(value - means.get(0, k)) <= 1e-13 * peaks[k]),
  );
  return means.map((value, _, k) => (isFlat[k] ? 0 : value));
}
