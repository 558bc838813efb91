/* Our own products and loaders, against OpenBLAS's dgemm and plain indexing. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { eigen } from "../../lib/linalg/eigen.js";
import { gramEigen } from "../../lib/linalg/gram-eigen.js";
import { dgemm, Matrix } from "../../lib/linalg.js";
import { runJob } from "../../lib/native/jobs.js";
import { readView, viewOf } from "../../lib/native/storage.js";
import { DataMatrix } from "../../lib/prepare/data-matrix.js";
import { gramOf } from "../../lib/prepare/scatter.js";
import { kmeans } from "../../lib/stats/kmeans.js";
import { seededRandom } from "../../lib/stats/random.js";
import { expectClose, randomRows, range, shuffled, total } from "../support/matrices.js";

const run = Run.start({});
const seeded = { seed: 2018, numRuns: 60 };
const size = (max) => fc.integer({ min: 1, max });
const random = (rows, columns, seed) => Matrix.fromRows(randomRows(rows, columns, seed));
const turned = { transposeA: true };

test("every product of a pass agrees with dgemm, at any shape", async () => {
  const property = fc.asyncProperty(size(300), size(140), size(60), async (p, n, k) => {
    const [x, y, b] = [random(p, n, 1), random(p, k, 2), random(n, k, 3)];
    const [view, xb] = [DataMatrix.of(x), await dgemm(x, b)];
    expectClose(await gramOf(view, run), await dgemm(x, x, turned), 1e-13);
    expectClose(await view.times(b, run), xb, 1e-13);
    expectClose(await view.cross(DataMatrix.of(y), run), await dgemm(x, y, turned), 1e-13);
    expectClose(await view.transposedTimes(y, run), await dgemm(x, y, turned), 1e-13);
    expectClose(await view.gramTimes(b, run), await dgemm(x, xb, turned), 1e-13);

    const weights = b.column(0);
    const squares = x.hadamard(x).times(Matrix.fromColumns([weights]));
    expectClose(await view.weightedSquares(weights, run), squares.data, 1e-12);

    const out = new Matrix(k, p);
    await runJob("projectTransposed", { block: viewOf(x), basis: b, out: out.data }, run);
    expectClose(out, xb.transposed(), 1e-13);
  });
  await fc.assert(property, { ...seeded, examples: [[256, 128, 24]] });
});

test("a chunk holds the chosen rows and columns, however they are stored", async () => {
  const choices = {
    all: () => undefined,
    gapped: (count) => Int32Array.from(range(count).filter((i) => i % 19 !== 18)),
    repeated: (count) => Int32Array.from(range(count), (i) => (i % 8 === 1 ? i - 1 : i)),
    shuffled: (count) => Int32Array.from(shuffled(count, 1)),
  };
  const choice = fc.constantFrom(...Object.values(choices));
  const property = fc.asyncProperty(
    fc.record({ rows: size(300), columns: size(40) }),
    fc.record({ columnMajor: fc.boolean(), singlePrecision: fc.boolean() }),
    choice,
    choice,
    async (shape, layout, chooseRows, chooseColumns) => {
      const x = Matrix.build(shape.rows, shape.columns, (i, j) => 100 * i + j);
      const { data } = layout.columnMajor ? x.transposed() : x;
      const values = layout.singlePrecision ? new Float32Array(data) : data;
      const [rowIndex, columnIndex] = [chooseRows(x.rows), chooseColumns(x.columns)];
      const view = { storage: { ...shape, ...layout, values }, rowIndex, columnIndex };
      const expected = [...(rowIndex ?? range(x.rows))].flatMap((i) =>
        [...(columnIndex ?? range(x.columns))].map((j) => 100 * i + j),
      );
      expect([...(await readView(view, run)).data]).toEqual(expected);
    },
  );
  await fc.assert(property, { ...seeded, numRuns: 200 });
});

test.each([
  ["full rank", 40, 40],
  ["lower rank", 40, 25],
])("the eigenvectors of few rows of %s are those of the whole matrix", async (_, rows, rank) => {
  const scales = range(rank).map((k) => 0.7 ** k);
  const x = random(rows, rank, 1)
    .scaleColumns(scales)
    .times(random(rank, 300, 2));
  const gram = x.transposedTimes(x);
  const [whole, shrunk] = [await eigen(gram, run, 10), await gramEigen(gram, rows, run, 50)];
  expectClose(shrunk.values, whole.values, 1e-13);
  const cosines = shrunk.vectors.pickColumns(range(10)).transposedTimes(whole.vectors);
  expectClose(cosines.map(Math.abs), Matrix.identity(10), 1e-10);
});

test.each([0, 1e7])(
  "k-means of many points, %d off centre, leaves no move that gains",
  async (offset) => {
    const points = random(700, 4, 1).map((x) => x + offset);
    const { labels, centers } = await kmeans(points, 6, 2, seededRandom(1), run);
    const sizes = range(6).map((c) => labels.filter((label) => label === c).length);
    const gains = range(points.rows).flatMap((i) => {
      const gap = (c) => total([...points.row(i)].map((x, d) => (x - centers.get(c, d)) ** 2));
      const saved = (gap(labels[i]) * sizes[labels[i]]) / (sizes[labels[i]] - 1);
      return range(6).flatMap((c) =>
        c === labels[i] ? [] : saved - (gap(c) * sizes[c]) / (sizes[c] + 1),
      );
    });
    expect(Math.max(...gains)).toBeLessThan(1e-6);
  },
);
