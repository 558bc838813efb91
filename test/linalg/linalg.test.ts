import fc from "fast-check";
import { expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { eigen } from "../../lib/linalg/eigen.js";
import { covariance, dgemm, dsyevd, Matrix } from "../../lib/linalg.js";
import {
  analyze,
  expectClose,
  multiply,
  randomRows,
  range,
  total,
  transpose,
} from "../support/matrices.js";

const seeded = { seed: 2018, numRuns: 40 };
const size = (max) => fc.integer({ min: 1, max });

test("dgemm agrees with the definition, transposed or not", async () => {
  const property = fc.asyncProperty(
    size(30),
    size(30),
    size(30),
    fc.record({ transposeA: fc.boolean(), transposeB: fc.boolean() }),
    async (m, k, n, options) => {
      const [a, b] = [randomRows(m, k, 1), randomRows(k, n, 2)];
      const given = (rows, turned) => Matrix.fromRows(turned ? transpose(rows) : rows);
      const product = await dgemm(
        given(a, options.transposeA),
        given(b, options.transposeB),
        options,
      );
      expectClose(product, multiply(a, b), 1e-13);
    },
  );
  await fc.assert(property, seeded);
});

test("dgemm is right across its tiles, with the same bits on any threads", async () => {
  const [a, b, probe] = [randomRows(530, 2100, 1), randomRows(2100, 600, 2), randomRows(600, 1, 3)];
  const [left, right] = [Matrix.fromRows(a), Matrix.fromRows(b)];
  const product = await dgemm(left, right, { threads: 1 });
  expectClose(multiply(product.toRows(), probe), multiply(a, multiply(b, probe)), 1e-12);
  const { data } = await dgemm(left, right, { threads: 5 });
  expect(data.every((x, i) => x === product.data[i])).toBe(true);
});

test.each([1, 7, 520])("dsyevd rebuilds a matrix of size %i from its upper triangle", async (n) => {
  const upper = Matrix.fromRows(randomRows(n, n));
  const { values, vectors } = await dsyevd(upper);
  expect([...values]).toEqual([...values].sort((a, b) => b - a));
  const rebuilt = vectors.map((x, _, k) => x * values[k]).times(vectors.transposed());
  expectClose(
    rebuilt,
    upper.map((_, i, j) => upper.get(Math.min(i, j), Math.max(i, j))),
    1e-12,
  );
});

test("the covariance pass agrees with the definition at any width", async () => {
  const property = fc.asyncProperty(size(300), size(60), async (moreRows, moreColumns) => {
    const [p, n] = [1 + moreRows, 1 + moreColumns];
    const inputs = { a: randomRows(p, n, 1), b: randomRows(p, n, 2) };
    const [a, b] = Object.values(inputs).map((rows) =>
      transpose(rows).map((column) =>
        column.map((x) => (x - total(column) / p) / Math.sqrt(p - 1)),
      ),
    );
    const result = await analyze(covariance, inputs);
    expectClose(result.blocks.b.covariance, multiply(b, transpose(b)), 1e-12);
    const trace = (x, y) => total(range(n).map((j) => total(x[j].map((v, i) => v * y[j][i])))) / n;
    expectClose(
      result.betweenBlocks,
      [a, b].map((x) => [a, b].map((y) => trace(x, y))),
      1e-12,
    );
  });
  await fc.assert(property, { ...seeded, examples: [[140, 127]] });
});

test.each([
  ["shapes that do not multiply", () => dgemm(new Matrix(2, 3), new Matrix(2, 3))],
  [
    "too few values",
    () => dgemm({ rows: 9, columns: 9, data: new Float64Array(3) }, new Matrix(9, 1)),
  ],
  ["no matrix", () => dsyevd([[1]])],
  ["a matrix that is not square", () => dsyevd(new Matrix(2, 3))],
  ["infinity", () => dsyevd(Matrix.fromRows([[Infinity]]))],
  ["NaN", () => dsyevd(Matrix.fromRows([[NaN]]))],
])("%s is refused", async (_, call) => {
  await expect(call()).rejects.toMatchObject({ name: "InputError", code: "INVALID_ARGUMENT" });
});

test.each([
  ["distinct", (i) => i - 20],
  ["crowded", (i) => 1 + (i % 3) * 1e-13],
  ["huge and of low rank", (i) => (i < 3 ? 1e250 : 0)],
])("the leading eigenvectors alone are right where the values are %s", async (_, valueAt) => {
  const { vectors: basis } = await dsyevd(Matrix.fromRows(randomRows(130, 130)));
  const matrix = basis.map((x, _, k) => x * valueAt(k)).timesTransposed(basis);
  for (const count of [1, 9, 60]) {
    const { values, vectors } = await eigen(matrix, Run.start({}), count);
    expectClose(
      values,
      range(130)
        .map(valueAt)
        .sort((a, b) => b - a),
      1e-13,
    );
    expectClose(
      matrix.times(vectors),
      vectors.map((x, _, k) => x * values[k]),
      1e-12,
    );
    expectClose(vectors.transposedTimes(vectors), Matrix.identity(count), 1e-11);
  }
});
