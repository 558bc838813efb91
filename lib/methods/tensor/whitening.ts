import { InputError } from "../../core/errors.js";
import type { Run } from "../../core/run.js";
import { mean } from "../../core/vector.js";
import { optionName, quoted } from "../../core/words.js";
import { type Eigen, eigen, matrixPower, numericalRank } from "../../linalg/eigen.js";
import { Matrix } from "../../linalg/matrix.js";
import { modeCovariances, type Tensor } from "../../linalg/mode-moments.js";
import type { Projection } from "../../prepare/projection.js";
import { scatterAlong } from "./grid.js";
import type { Reduction } from "./reduction.js";

interface Whitening {
  readonly tensor: Tensor;
  /** Of each mode of the reduced tensor, before whitening. */
  readonly covariances: readonly Eigen[];
}

/** Multiplies every mode of the reduced tensor, once, by the inverse root of its covariance. */
export async function whiten(
  reduction: Reduction,
  projection: Projection,
  run: Run,
): Promise<Whitening> {
  const { axes, modes } = reduction;
  const { blocks } = projection;
  // The sample mode is on its basis already.
  const toBases = modes.map(({ basis }, m) =>
    m < axes.length ? basis.transposed() : Matrix.identity(basis.columns),
  );
  const matrices = toBases.every(({ rows, columns }) => rows === columns)
    ? knownCovariances(reduction, projection)
    : await modeCovariances({ blocks, factors: toBases }, run.stage("whitening"));

  const covariances = await run.map(matrices, (matrix, quiet) => eigen(matrix, quiet));
  const factors = covariances.map((covariance, m) => {
    assertInvertible(covariance, axes[m]?.name);
    // Only the sample mode takes away the data's units. If each did, fourth moments could overflow.
    const unit = m < axes.length ? Math.sqrt(mean(covariance.values)) : 1;
    return matrixPower(covariance, -0.5).scaled(unit).times(toBases[m]);
  });
  return { tensor: { blocks, factors }, covariances };
}

/** Where only the sample mode is reduced, the passes so far hold every covariance. */
function knownCovariances({ axes, modes }: Reduction, { blocks, between }: Projection): Matrix[] {
  const { rows: features, columns: components } = blocks[0];
  const acrossBlocks = axes.map(({ levels }, m) => {
    const { basis } = modes[m];
    const count = (features * components * blocks.length) / levels.length;
    const covariance = scatterAlong(axes, m, between).scaled(1 / count);
    return basis.transposed().times(covariance).times(basis);
  });
  const { eigenvalues } = modes[axes.length];
  return [...acrossBlocks, Matrix.identity(components).map((x, k) => x * eigenvalues[k])];
}

/** The sample mode has no name. */
function assertInvertible({ values }: Eigen, mode: string | undefined): void {
  const rank = numericalRank(values);
  if (rank === values.length) return;
  const problem = `Mode ${quoted(mode ?? "sample")} has rank ${rank}, not ${values.length}, so it cannot be whitened.`;
  const remedy =
    mode === undefined
      ? `Set ${optionName("components")} to ${rank} or fewer.`
      : `Leave out a block that is a mixture of others, set ${optionName("normalize")} to "standardize" if their scales differ widely, or lower ${optionName("ranks")}.`;
  throw new InputError("RANK_EXCEEDED", problem, remedy);
}
