import type { Run } from "../core/run.js";
import { pairsOf } from "../core/vector.js";
import { runJob } from "../native/jobs.js";
import { type Matrix, productOf, transposedShape } from "./matrix.js";

/** About a millisecond's work. Less is not worth handing to the pool. */
const FEW_MULTIPLICATIONS = 3e7;
/** What it costs to read or write an entry in a thin product. */
const ENTRY = 16;

/** The product a·b, for matrices that may be too large to multiply on the event loop's thread. */
export async function multiply(
  a: Matrix,
  b: Matrix,
  run: Run,
  { transposeA = false, transposeB = false }: { transposeA?: boolean; transposeB?: boolean } = {},
): Promise<Matrix> {
  const [height, depth] = transposeA ? [a.columns, a.rows] : [a.rows, a.columns];
  const width = transposeB ? b.rows : b.columns;
  const isEmpty = height * depth * width === 0;
  if (isEmpty || height * (depth * width + ENTRY * (depth + width)) <= FEW_MULTIPLICATIONS) {
    await run.checkpoint();
    const right = transposeB ? b.transposed() : b;
    return transposeA ? a.transposedTimes(right) : a.times(right);
  }
  const product = productOf(
    transposeA ? transposedShape(a) : a,
    transposeB ? transposedShape(b) : b,
  );
  await runJob("dgemm", { a, b, transposeA, transposeB, out: product.data }, run);
  return product;
}

/** AᵀA. */
export function gram(a: Matrix, run: Run): Promise<Matrix> {
  return multiply(a, a, run, { transposeA: true });
}

/** A symmetric table of matrices, from its diagonal and a product for each t < u. */
export async function pairProducts(
  diagonal: readonly Matrix[],
  product: (t: number, u: number, run: Run) => Promise<Matrix>,
  run: Run,
): Promise<Matrix[][]> {
  const table = diagonal.map(() => [...diagonal]);
  await run.mapSerial(pairsOf(diagonal.length), async ([t, u], part) => {
    table[t][u] = await product(t, u, part);
    table[u][t] = table[t][u].transposed();
  });
  return table;
}
