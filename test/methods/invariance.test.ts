import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { rmt, tica, tpca } from "../../lib/index.js";
import { cellsOf, scratch, tableText, write, writeNpy } from "../support/files.js";
import {
  analyze,
  expectClose,
  expectSameFit,
  mapBlocks,
  mapValues,
  pick,
  planted,
  shuffled,
} from "../support/matrices.js";

// Rows of 24 values fill whole vectors, and rows of 21 do not. The features span several ranges.
describe.each([
  ["tPCA", tpca, {}, 21],
  ["tWFOBI", tica, {}, 24],
  ["tWJADE", tica, { algorithm: "jade" }, 21],
  ["standardised k-tJADE", tica, { algorithm: "jade", band: 2, normalize: "standardize" }, 24],
])("%s", (_, method, more, samples) => {
  const features = 3500;
  const { inputs } = planted({ features, samples });
  const options = { components: 4, ...more };
  const decompose = (blocks, extra) => analyze(method, blocks, { ...options, ...extra });

  const flat = (Values, buffer) => (block) => {
    const values = new Values(new buffer(Values.BYTES_PER_ELEMENT * features * samples));
    values.set(block.values.flat());
    return { ...block, values };
  };
  const npy = (layout) => (block, file) => writeNpy(`${file}.npy`, block, layout);
  const doubleForms = {
    rows: (block) => block,
    flat: flat(Float64Array, ArrayBuffer),
    shared: flat(Float64Array, SharedArrayBuffer),
    npy: npy({}),
    fortran: npy({ fortran: true, version: 2 }),
    tsv: (block, file) => write(`${file}.tsv`, tableText(cellsOf(block))),
    gzip: (block, file) => write(`${file}.csv.gz`, gzipSync(tableText(cellsOf(block), ","))),
  };
  const singleForms = {
    flat32: flat(Float32Array, ArrayBuffer),
    npy32: npy({ type: "<f4" }),
    fortran32: npy({ type: "<f4", fortran: true }),
  };
  const stored = (blocks, form) => {
    const path = scratch();
    return mapBlocks(blocks, (block, name) => form(block, path(name)));
  };
  const numbers = ({ scores, blocks, details }) => [
    Buffer.from(scores.data.buffer).toString("hex"),
    ...Object.values(blocks).map(({ loadings }) =>
      Buffer.from(loadings.data.buffer).toString("hex"),
    ),
    details,
  ];

  test("every storage of the same values gives the same bits", async () => {
    const rounded = mapBlocks(inputs, (block) => mapValues(block, Math.fround));
    const [exact, single] = [await decompose(inputs), await decompose(rounded)];
    for (const form of Object.values(doubleForms)) {
      expect(numbers(await decompose(stored(inputs, form)))).toEqual(numbers(exact));
    }
    for (const form of Object.values(singleForms)) {
      expect(numbers(await decompose(stored(inputs, form)))).toEqual(numbers(single));
    }
    expectSameFit(single, exact, 1e-6);
  });

  test("shuffled rows and columns give the same answer, from every storage", async () => {
    const mixed = mapBlocks(inputs, (block, _name, t) =>
      pick(block, shuffled(features, t), shuffled(samples, t + 9)),
    );
    const expected = await decompose(inputs);
    for (const form of Object.values(doubleForms)) {
      expectSameFit(await decompose(stored(mixed, form)), expected, 1e-10);
    }
  });

  test("the order of the blocks does not matter", async () => {
    expectSameFit(await decompose({ b2: inputs.b2, b1: inputs.b1 }), await decompose(inputs), 1e-7);
  });

  test("an offset of 1e8 costs no more than the input's own rounding", async () => {
    const raised = mapBlocks(inputs, (block) => mapValues(block, (x) => x + 1e8));
    expectSameFit(await decompose(raised), await decompose(inputs), 1e-7);
  });

  test("any number of threads gives the same bits", async () => {
    const files = stored(planted({ features: 20_000, samples }).inputs, npy({}));
    const expected = numbers(await decompose(files, { threads: 1 }));
    const others = await Promise.all([2, 3, 7, 16].map((threads) => decompose(files, { threads })));
    for (const other of others) expect(numbers(other)).toEqual(expected);
  });
});

test("RMT is blind to each feature's own level, however large", async () => {
  const { inputs } = planted();
  const raised = mapBlocks(inputs, (block) => mapValues(block, (x, i) => x + 1e8 * Math.sin(i)));
  const [actual, expected] = [await analyze(rmt, raised), await analyze(rmt, inputs)];
  expectClose(actual.blocks.b1.eigenvalues, expected.blocks.b1.eigenvalues, 1e-7);
  expectClose(actual.joint.eigenvalues, expected.joint.eigenvalues, 1e-7);
});
