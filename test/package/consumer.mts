/* A user's program. It is type-checked under `strict` against the installed package, and run. */

import {
  type Decomposition,
  InputError,
  loadResult,
  openDataset,
  saveResult,
  type TensorDetails,
  tica,
} from "tensomics";
import { dgemm, dsyevd, Matrix } from "tensomics/linalg";

function check(holds: boolean, claim: string): void {
  if (!holds) throw new Error(`Not true: ${claim}`);
}

// One sparse source with a known profile over the samples, above a little deterministic noise.
const profile = Array.from({ length: 30 }, (_, j) => Math.cos(j));
const block = (phase: number): number[][] =>
  Array.from({ length: 3000 }, (_, i) =>
    profile.map(
      (x, j) => (i % 20 === phase ? 5 * x : 0) + 0.01 * Math.sin(i * i + j * j * (i + 1)),
    ),
  );

const dataset = await openDataset({ a: block(0), b: block(1) });
const fit = await tica(dataset, { normalize: "none", components: 1, onProgress: () => {} });
const [first, second]: Float64Array = fit.scores.column(0);
check(Math.abs(second / first - profile[1] / profile[0]) < 0.01, "the scores follow the profile");

// @ts-expect-error The options are typed.
const refusal: unknown = await tica(dataset, { algorithm: "other" }).catch((error) => error);
check(refusal instanceof InputError && refusal.code === "INVALID_OPTION", "errors are typed");
dataset.close();

await saveResult(fit, "consumer-result", { force: true });
const loaded: Decomposition<TensorDetails> = await loadResult("consumer-result");
check(loaded.details.modes[0].levels.join() === "a,b", "the result loads");

const ones = Matrix.build(400, 400, () => 1);
const { values } = await dsyevd(await dgemm(ones, ones));
check(Math.abs(values[0] / 400 ** 2 - 1) < 1e-12, "BLAS and LAPACK are right");
