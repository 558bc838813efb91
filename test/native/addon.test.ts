import { describe, expect, test } from "vitest";
import { addon } from "../../lib/native/load.js";

const doubles = (length) => new Float64Array(length).map((_, i) => Math.sin(i));
const dense = (rows, columns) => ({ rows, columns, data: doubles(rows * columns) });
const view = () => ({
  storage: { rows: 5, columns: 3, singlePrecision: false, columnMajor: false, values: doubles(15) },
  rowIndex: Int32Array.of(4, 0, 1, 2),
  columnIndex: Int32Array.of(2, 0),
  fill: doubles(4),
  center: doubles(4),
  scale: doubles(4),
  weight: doubles(4),
  shift: doubles(2),
});
const compressed = () => ({
  pointers: Int32Array.of(0, 2, 2, 3, 3, 4),
  indices: Int32Array.of(2, 0, 1, 2),
  values: doubles(4),
  singlePrecision: false,
});
const sparseView = () => ({ ...view(), storage: { ...view().storage, ...compressed() } });
const raw = ({ center, scale, shift, ...rest }) => rest;
const product = () => ({
  a: dense(2, 3),
  b: dense(3, 2),
  transposeA: false,
  transposeB: false,
  out: doubles(4),
});
const text = () => Buffer.from("a\t1\t2\nb\t3\t4\n");

/** A valid request for each function that takes arrays. */
const residuals = () => ({ missing: doubles(4), squares: doubles(4), freedom: doubles(4) });
const moments = () => ({
  missing: doubles(4),
  means: doubles(4),
  squares: doubles(4),
  lowest: doubles(4),
  missingBySample: doubles(2),
  sampleSums: doubles(2),
});

const requests = {
  gram: () => ({
    blocks: [view()],
    sums: [{ gram: doubles(4), columnSums: doubles(2) }],
    innerProducts: doubles(1),
  }),
  project: () => ({
    blocks: [view()],
    basis: dense(2, 3),
    targets: [{ offset: doubles(3), out: doubles(12) }],
    innerProducts: doubles(1),
  }),
  projectTransposed: () => ({ block: view(), basis: dense(2, 3), out: doubles(12) }),
  crossProduct: () => ({ x: view(), y: sparseView(), sum: doubles(4) }),
  shuffledGrams: () => ({
    block: view(),
    factor: dense(2, 3),
    seed: 1,
    sums: [{ data: doubles(9) }],
  }),
  invertPositive: () => ({ matrix: doubles(4), size: 2 }),
  copy: () => ({ block: view(), out: doubles(8) }),
  transposedProduct: () => ({ block: view(), factor: dense(4, 3), sum: doubles(12) }),
  gramProduct: () => ({ block: sparseView(), factor: dense(2, 3), sum: doubles(12) }),
  squares: () => ({ block: sparseView(), sum: doubles(1) }),
  groupByRow: () => ({
    rowOfEntry: Int32Array.of(4, 0, 0, 2),
    entries: compressed(),
    out: compressed(),
    singlePrecision: false,
  }),
  mergeRepeats: () => ({ ...compressed(), columns: 3, unmerged: new Int32Array(1) }),
  rowMoments: () => ({ block: raw(sparseView()), ...moments() }),
  regression: () => ({
    block: raw(view()),
    basis: dense(2, 1),
    factor: dense(2, 2),
    products: doubles(8),
    ...residuals(),
    pairs: Int32Array.of(0, 1),
    losses: doubles(4),
  }),
  adjustment: () => ({
    block: raw(sparseView()),
    basis: dense(2, 2),
    toCoefficients: dense(2, 1),
    design: doubles(2),
    coefficients: doubles(4),
    fit: residuals(),
    moments: moments(),
  }),
  modeMoments: () => ({
    blocks: [view(), view()],
    left: dense(2, 2),
    right: dense(2, 2),
    moment: "pairProducts",
    modes: [0, 1].map(() => ({ size: 2, pairs: Int32Array.of(0, 0, 0, 1), sum: doubles(9) })),
  }),
  addProduct: () => ({ ...product(), factor: -1 }),
  dgemm: product,
  eigen: () => ({ matrix: doubles(4), values: doubles(2), vectors: doubles(2) }),
  pairDistances: () => ({ points: dense(2, 4), squared: true, out: doubles(6) }),
  jacobiSweep: () => ({
    stack: doubles(6),
    axes: doubles(4),
    size: 2,
    threshold: 0,
    largestSine: doubles(1),
  }),
  columnExtremes: () => ({
    matrix: dense(3, 2),
    first: 1,
    end: 3,
    origins: doubles(2),
    positive: true,
    negative: true,
    leaders: new Int32Array(4),
    powers: doubles(8),
  }),
  parseRows: () => ({
    text: text(),
    delimiter: "\t",
    decimal: ".",
    newline: "\n",
    columns: "tnn",
    endMark: "!",
    missingMarks: ["na"],
    values: doubles(15),
  }),
  formatRows: () => ({
    labels: ["a", "b"],
    values: doubles(4),
    endings: ["c", "d"],
    delimiter: ",",
  }),
  sortLines: () => ({ text: text(), order: new Int32Array(2) }),
  matchLines: () => ({ wanted: text(), among: text(), positions: new Int32Array(2) }),
  lineStarts: () => ({ text: text(), starts: new Int32Array(3) }),
  countLines: () => ({ text: text() }),
  splitCells: () => ({ line: 'a,"b', delimiter: "," }),
};

function* fieldsOf(value, path = []) {
  if (path.length > 0) yield path;
  if (typeof value !== "object" || ArrayBuffer.isView(value)) return;
  for (const key of Object.keys(value)) yield* fieldsOf(value[key], [...path, key]);
}

const wrongValues = () => [
  ...[undefined, null, true, "", "x", -1, 0, 1, 1.5, 2 ** 31 - 1, 2 ** 53, NaN, {}, [], [{}]],
  ...[doubles(0), doubles(1), doubles(99), new Float32Array(15), new Uint8Array(3)],
  ...[Int32Array.of(), Int32Array.of(-1, 0), Int32Array.of(0, 0, 0, 2 ** 31 - 1)],
];

async function call(name, request) {
  await addon()[name](request)?.done;
}

describe.each(Object.entries(requests))("%s", (name, valid) => {
  test("takes a valid request, and refuses or survives any one field being wrong", async () => {
    await call(name, { ...valid(), threads: 2 });
    const outcomes = new Set();
    for (const path of fieldsOf({ ...valid(), threads: 2 })) {
      for (const wrong of wrongValues()) {
        const request = { ...valid(), threads: 2 };
        path.slice(0, -1).reduce((object, key) => object[key], request)[path.at(-1)] = wrong;
        await call(name, request).catch((error) => outcomes.add(error.code));
      }
    }
    expect([...outcomes]).toEqual(["INVALID_ARGUMENT"]);
  });
});

test.each([
  ["a row outside the matrix", { rowIndex: Int32Array.of(0, 1, 2, 5) }],
  ["a negative column", { columnIndex: Int32Array.of(0, -1) }],
  ["a short list of centres", { center: doubles(3) }],
  ["a shape larger than its array", { storage: { ...view().storage, rows: 6 } }],
  ["a made-up file handle", { storage: { ...view().storage, file: {}, offset: 0 } }],
])("%s is refused", (_, change) => {
  const request = { block: { ...view(), ...change }, out: doubles(8), threads: 1 };
  expect(() => addon().copy(request)).toThrow(/^Expected/);
});

test("every function refuses to be called without a request", () => {
  const functions = Object.values(addon());
  expect(functions.length).toBeGreaterThan(Object.keys(requests).length);
  for (const method of functions) expect(() => method()).toThrow("Expected an object.");
});

test("the BLAS is OpenBLAS", () => {
  expect(addon().blasInfo({}).build).toMatch(/^OpenBLAS/);
});
