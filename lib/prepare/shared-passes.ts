/*
 * Many small fits on the same blocks, such as those of a grid or a permutation test. Each is written
 * as if it ran alone, and yields where it needs a pass. One pass then serves all that wait for it.
 */

import type { Run } from "../core/run.js";
import { indicesWhere, sum } from "../core/vector.js";
import { Matrix } from "../linalg/matrix.js";
import { runJob } from "../native/jobs.js";
import { allocate } from "../native/storage.js";
import type { DataMatrix } from "./data-matrix.js";

/** The rows of a features × columns matrix that are not all zeros. */
export interface SparseRows {
  /** Rising. */
  readonly rows: Int32Array;
  readonly values: Matrix;
}

type Request = { readonly x: DataMatrix } & (
  | { readonly kind: "toFeatures"; readonly operand: Matrix }
  | { readonly kind: "toSamples"; readonly operand: SparseRows }
);

export type Task<Result> = AsyncGenerator<Request, Result, Matrix>;

/** V·Xᵀ, for vectors over the samples in the rows of V. Its memory is reused at the task's next pass. */
export async function* toFeatures(x: DataMatrix, vectors: Matrix): Task<Matrix> {
  return yield { kind: "toFeatures", x, operand: vectors };
}

/** Aᵀ·X, from only the rows that A has. */
export async function* toSamples(x: DataMatrix, a: SparseRows): Task<Matrix> {
  if (a.rows.length === 0) return new Matrix(a.values.columns, x.columns);
  return yield { kind: "toSamples", x, operand: a };
}

/** Runs the tasks, `atOnce` at a time. That number shapes the rounding, so the machine must have no say in it. */
export async function sharingPasses<Result>(
  tasks: readonly Task<Result>[],
  atOnce: number,
  run: Run,
): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = new Map<number, Request>();
  const advance = async (index: number, answer?: Matrix): Promise<void> => {
    await run.checkpoint();
    const step = await (answer ? tasks[index].next(answer) : tasks[index].next());
    waiting.delete(index);
    if (step.done) results[index] = step.value;
    else waiting.set(index, step.value);
  };
  const scratch = new Scratch();
  for (let started = 0; ; ) {
    while (started < tasks.length && waiting.size < atOnce) await advance(started++);
    if (waiting.size === 0) return results;
    const group = largestGroup([...waiting]);
    const requests = group.map(([, request]) => request);
    const answers = await serve(requests, scratch, run.quiet());
    for (const [i, [index]] of group.entries()) await advance(index, answers[i]);
  }
}

/** Tasks go round the same few passes, so those left waiting are soon joined by the rest. */
function largestGroup(waiting: readonly [number, Request][]): [number, Request][] {
  const groups = waiting.map(([, { x, kind }]) =>
    waiting.filter(([, other]) => other.x === x && other.kind === kind),
  );
  return groups.reduce((largest, group) => (group.length > largest.length ? group : largest));
}

class Scratch {
  private values = new Float64Array(0);

  /** With whatever values were left in it. */
  matrix(rows: number, columns: number): Matrix {
    const size = rows * columns;
    if (size > this.values.length) this.values = new Float64Array(allocate(8 * size));
    return new Matrix(rows, columns, this.values.subarray(0, size));
  }
}

async function serve(requests: readonly Request[], scratch: Scratch, run: Run): Promise<Matrix[]> {
  const [{ x }] = requests;
  const vectors = requests.flatMap(({ kind, operand }) => (kind === "toFeatures" ? [operand] : []));
  if (vectors.length > 0) {
    const basis = Matrix.fromBlocks(vectors.map((own) => [own])).transposed();
    const out = scratch.matrix(basis.columns, x.rows);
    await runJob("projectTransposed", { block: x.view, basis, out: out.data }, run);
    return out.splitRows(vectors.map(({ rows }) => rows));
  }
  const parts = requests.flatMap(({ kind, operand }) => (kind === "toSamples" ? [operand] : []));
  const { rows, values } = await sideBySide(parts, x.rows, scratch, run);
  const used = rows.length < x.rows ? x.pickRows(rows) : x;
  const product = await used.transposedTimes(values, run);
  return product.transposed().splitRows(parts.map((part) => part.values.columns));
}

async function sideBySide(
  parts: readonly SparseRows[],
  height: number,
  scratch: Scratch,
  run: Run,
): Promise<SparseRows> {
  if (parts.length === 1) return parts[0];
  const places = new Int32Array(height);
  for (const { rows } of parts) {
    await run.checkpoint();
    for (let i = 0; i < rows.length; i++) places[rows[i]] = 1;
  }
  await run.checkpoint();
  const union = indicesWhere(height, (row) => places[row] === 1);
  for (let i = 0; i < union.length; i++) places[union[i]] = i;

  const width = sum(parts.map(({ values }) => values.columns));
  const whole = scratch.matrix(union.length, width);
  const out = whole.data;
  // A band of the whole stays in the cache while every part is written into it.
  const taken = new Int32Array(parts.length);
  await run.inPieces(union.length, 8 * width, (first, end) => {
    out.fill(0, first * width, end * width);
    let offset = 0;
    for (const [p, { rows, values }] of parts.entries()) {
      const { columns, data } = values;
      let i = taken[p];
      for (; i < rows.length && places[rows[i]] < end; i++) {
        const at = places[rows[i]] * width + offset;
        for (let j = 0; j < columns; j++) out[at + j] = data[i * columns + j];
      }
      taken[p] = i;
      offset += columns;
    }
  });
  return { rows: union, values: whole };
}
