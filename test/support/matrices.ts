import { expect } from "vitest";
import { dot, range } from "../../lib/core/vector.js";
import { Matrix, openDataset } from "../../lib/index.js";
import { seededRandom } from "../../lib/stats/random.js";

export { range };

export const rowsOf = (matrix) => (matrix.toRows ? matrix.toRows() : matrix);
export const transpose = (rows) => rows[0].map((_, j) => rows.map((row) => row[j]));
export const multiply = (a, b) => a.map((row) => transpose(b).map((column) => dot(row, column)));
export const total = (values) => values.reduce((a, b) => a + b, 0);
export const ids = (prefix, count) => range(count).map((i) => `${prefix}${i + 1}`);

export function randomRows(rows, columns, seed = 1) {
  const { normal } = seededRandom(seed);
  return range(rows).map(() => range(columns).map(() => normal()));
}

export function shuffled(count, seed) {
  const { uniform } = seededRandom(seed);
  const keys = range(count).map(() => uniform());
  return range(count).sort((a, b) => keys[a] - keys[b]);
}

/** Synthetic blocks: sparse sources, mixed over the samples, plus noise. */
export function planted({ blocks = 2, features = 600, samples = 21, sources = 4, seed = 1 } = {}) {
  const { normal, uniform } = seededRandom(seed);
  const mixing = Matrix.build(sources, samples, normal);
  const inputs = {};
  for (const name of ids("b", blocks)) {
    const signal = Matrix.build(features, sources, (_, k) => {
      const density = 0.03 * (k + 1) ** 1.5;
      return uniform() < density ? normal() / Math.sqrt(density) : 0;
    });
    const values = signal.times(mixing).map((x) => x + 0.2 * normal());
    inputs[name] = {
      values: values.toRows(),
      featureIds: ids("f", features),
      sampleIds: ids("s", samples),
    };
  }
  return { inputs, mixing: mixing.transposed() };
}

export const mapBlocks = (inputs, change) =>
  Object.fromEntries(Object.entries(inputs).map(([name, x], t) => [name, change(x, name, t)]));

export const mapValues = (block, change) => ({
  ...block,
  values: block.values.map((row, i) => row.map((x, j) => change(x, i, j))),
});

export const pick = (block, rows, columns = range(block.sampleIds.length)) => ({
  values: rows.map((i) => columns.map((j) => block.values[i][j])),
  featureIds: rows.map((i) => block.featureIds[i]),
  sampleIds: columns.map((j) => block.sampleIds[j]),
});

export async function analyze(method, inputs, options = {}, opening = {}) {
  const dataset = await openDataset(inputs, opening);
  try {
    return await method(dataset, options);
  } finally {
    dataset.close();
  }
}

/** The largest difference, as a share of the largest expected value. */
export function expectClose(actual, expected, tolerance) {
  const flat = (x) => Array.from(rowsOf(x)).flatMap((v) => (v.length ? Array.from(v) : v));
  const [a, b] = [flat(actual), flat(expected)];
  expect(a.length).toBe(b.length);
  const largest = (values) => values.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
  expect(largest(a.map((x, i) => x - b[i])) / (largest(b) || Number.MIN_VALUE)).toBeLessThan(
    tolerance,
  );
}

/** Column by column, each to the tolerance of its own largest value. */
export function expectColumnsClose(actual, expected, tolerance) {
  const [a, b] = [transpose(rowsOf(actual)), transpose(rowsOf(expected))];
  expect(a.length).toBe(b.length);
  for (const k of a.keys()) expectClose(a[k], b[k], tolerance);
}

export const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

/** For each expected column, the actual one that it is, and with which sign. */
export function alignment(actual, expected, { reorder = false } = {}) {
  const ours = transpose(rowsOf(actual));
  const matches = transpose(rowsOf(expected)).map((column, k) => {
    const fits = ours.map((own) => Math.abs(cosine(own, column)));
    const index = reorder ? fits.indexOf(Math.max(...fits)) : k;
    return { index, sign: Math.sign(dot(ours[index], column)) };
  });
  expect(new Set(matches.map(({ index }) => index)).size).toBe(ours.length);
  return matches;
}

export const aligned = (matrix, matches, factor = 1) =>
  rowsOf(matrix).map((row) => matches.map(({ index, sign }) => factor * sign * row[index]));

/** Equal scores and loadings, with rows matched by ID. Signs and order must agree as they are. */
export function expectSameFit(actual, expected, tolerance) {
  const byId = (matrix, own, wanted) => {
    expect([...own].sort()).toEqual([...wanted].sort());
    const position = new Map(own.map((id, i) => [id, i]));
    return wanted.map((id) => Array.from(matrix.row(position.get(id))));
  };
  const scores = byId(actual.scores, actual.sampleIds, expected.sampleIds);
  expectColumnsClose(scores, expected.scores, tolerance);
  for (const [name, { loadings, featureIds }] of Object.entries(expected.blocks)) {
    const own = actual.blocks[name];
    expectColumnsClose(byId(own.loadings, own.featureIds, featureIds), loadings, tolerance);
  }
}

/** The same block as CSR or CSC arrays. */
export function sparse({ values, ...labels }, format = "csr") {
  const lines = format === "csr" ? values : transpose(values);
  const [data, indices, indptr] = [[], [], [0]];
  for (const line of lines) {
    for (const [index, x] of line.entries()) {
      if (x === 0) continue;
      data.push(x);
      indices.push(index);
    }
    indptr.push(data.length);
  }
  return { format, data, indices, indptr, shape: [values.length, values[0].length], ...labels };
}

/** Synthetic counts, mostly zeros, for cells of a few types. */
export function counts({ features = 300, samples = 90, seed = 1 } = {}) {
  const { normal, uniform } = seededRandom(seed);
  const values = range(features).map(() => {
    const rates = range(5).map(() => Math.exp(1.5 * normal() - 1));
    return range(samples).map((j) => Math.floor(-Math.log(1 - uniform()) * rates[j % 5]));
  });
  return { values, featureIds: ids(`g${seed}.`, features), sampleIds: ids("cell", samples) };
}

/** Synthetic blocks with features of their own, of which a tenth differ between clusters of these sizes. */
export function clustered({ sizes, features = [300, 300], seed = 1 }) {
  const { normal } = seededRandom(seed);
  const labels = sizes.flatMap((size, c) => range(size).fill(c + 1));
  const block = (count, t) => ({
    values: range(count).map((i) => {
      const levels = sizes.map(() => (i % 10 === 0 ? 2.5 * normal() : 0));
      return labels.map((label) => levels[label - 1] + normal());
    }),
    featureIds: ids(`f${t}.`, count),
    sampleIds: ids("s", labels.length),
  });
  return {
    labels,
    inputs: Object.fromEntries(features.map((count, t) => [`b${t + 1}`, block(count, t)])),
  };
}

/** A synthetic PARAFAC model, plus noise. */
export function trilinear({ blocks, rank, features = 80, samples = 30 }) {
  const [weights, scores, loadings] = [blocks, samples, features].map((size, m) =>
    randomRows(size, rank, m + 1),
  );
  const { normal } = seededRandom(4);
  const block = (own) => ({
    values: loadings.map((row) =>
      scores.map((score) => total(own.map((a, r) => a * score[r] * row[r])) + 0.1 * normal()),
    ),
    featureIds: ids("f", features),
    sampleIds: ids("s", samples),
  });
  return { scores, inputs: Object.fromEntries(weights.map((own, t) => [`b${t + 1}`, block(own)])) };
}
