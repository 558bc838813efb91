import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openDataset, rmt, tica, tpca } from "../../lib/index.js";
import { scratch, writeNpy } from "../support/files.js";
import {
  analyze,
  expectSameFit,
  ids,
  mapBlocks,
  mapValues,
  pick,
  planted,
  range,
  total,
} from "../support/matrices.js";

const { inputs } = planted({ samples: 20 });
const { b1, b2 } = inputs;
const options = { components: 3 };
const codes = ({ warnings }) => warnings.map(({ code }) => code);
const between = (from, to) => range(to).slice(from);

describe("joining by ID", () => {
  test("uses what the blocks have in common, and reports each one's losses", async () => {
    const path = scratch();
    const evens = range(300).map((i) => 2 * i);
    const fit = await analyze(
      tica,
      {
        b1: writeNpy(path("b1.npy"), pick(b1, range(590), between(0, 18))),
        b2: writeNpy(path("b2.npy"), pick(b2, evens, between(1, 20))),
      },
      options,
    );
    const common = mapBlocks(inputs, (block) => pick(block, evens.slice(0, 295), between(1, 18)));
    expectSameFit(fit, await analyze(tica, common, options), 1e-12);
    expect(fit.inputs).toMatchObject([
      { features: 590, samples: 18, unmatchedSamples: ["s1"], unmatchedFeatures: 295 },
      { features: 300, samples: 19, unmatchedSamples: ["s19", "s20"], unmatchedFeatures: 5 },
    ]);
    expect(new Set(codes(fit))).toEqual(new Set(["UNMATCHED_SAMPLES", "UNMATCHED_FEATURES"]));
  });

  test("ignores letter case and surrounding blanks where that is unambiguous", async () => {
    const loud = {
      ...b2,
      sampleIds: b2.sampleIds.map((id) => ` ${id.toUpperCase()} `),
      featureIds: b2.featureIds.map((id, i) => (i % 2 ? id.toUpperCase() : id)),
    };
    const fit = await analyze(tica, { b1, b2: loud }, options);
    expectSameFit(fit, await analyze(tica, inputs, options), 1e-12);
    expect(codes(fit)).toEqual(["CASE_IGNORED", "CASE_IGNORED"]);
  });

  test("keeps IDs apart that differ in case and match exactly", async () => {
    const named = (block, ...first) => ({ ...block, sampleIds: [...first, ...ids("s", 18)] });
    const swapped = pick(named(b2, "a", "A"), range(600), [1, 0, ...between(2, 20)]);
    const fit = await analyze(tpca, { b1: named(b1, "a", "A"), b2: swapped }, options);
    expect(fit.scores).toEqual((await analyze(tpca, inputs, options)).scores);
    for (const blocks of [
      { b1: named(b1, "ab", "AB"), b2: named(b2, "Ab", "z") },
      { b1: named(b1, "Ab", "z"), b2: named(b2, "ab", "AB") },
    ]) {
      await expect(openDataset(blocks)).rejects.toThrow(/"ab" and "AB".*letter case/);
    }
  });

  test("blocks without IDs join by position, only with each other and at equal size", async () => {
    const fit = await analyze(tpca, { b1: b1.values, b2: b2.values }, options);
    expect(fit.scores).toEqual((await analyze(tpca, inputs, options)).scores);
    expect(fit.blocks.b2.featureIds).toEqual(ids("", 600));
    expect(codes(fit)).toEqual(["JOINED_BY_POSITION", "JOINED_BY_POSITION"]);

    const numbered = { ...b2, sampleIds: ids("", 20) };
    await expect(openDataset({ b1: b1.values, b2: numbered })).rejects.toMatchObject({
      code: "NO_COMMON_SAMPLES",
    });
    await expect(analyze(tpca, { b1: b1.values, b2: b2.values.slice(1) })).rejects.toMatchObject({
      code: "NO_COMMON_FEATURES",
    });
  });

  test("shows examples from both sides when nothing matches", async () => {
    const strangers = { b1, b2: { ...b2, sampleIds: ids("GSM", 20) } };
    await expect(openDataset(strangers)).rejects.toThrow(
      /b1 has 20 samples \("s1".*b2 has.*"GSM1"/,
    );
  });
});

describe("missing values", () => {
  // Row 5 lacks exactly 20% and stays; row 599 lacks more, and row 7 all.
  const isGap = (i, j) =>
    (i === 5 && j < 4) || (i === 599 && j < 5) || i === 7 || (i === 300 && j === 9);
  const gappy = { b1, b2: mapValues(b2, (x, i, j) => (isGap(i, j) ? null : x)) };

  test.each(["none", "standardize"])(
    "are dropped or filled, with normalize: %s",
    async (normalize) => {
      const kept = range(600).filter((i) => i !== 7 && i !== 599);
      const filled = mapValues(gappy.b2, (x, i) => {
        const present = gappy.b2.values[i].filter((value) => value !== null);
        return x ?? total(present) / present.length;
      });
      const byHand = { b1: pick(b1, kept), b2: pick(filled, kept) };
      const fit = await analyze(tica, gappy, { ...options, normalize });
      expectSameFit(fit, await analyze(tica, byHand, { ...options, normalize }), 1e-11);
      expect(fit.inputs).toMatchObject([
        { droppedFeatures: 2, imputedValues: 0 },
        { droppedFeatures: 2, imputedValues: 5 },
      ]);
      expect(codes(fit)).toEqual(["FEATURES_DROPPED", "FEATURES_DROPPED", "VALUES_IMPUTED"]);
    },
  );

  test("RMT drops a feature only from its own block; the limit is an option", async () => {
    const dropped = async (more) =>
      (await analyze(rmt, gappy, more)).inputs.map((input) => input.droppedFeatures);
    expect(await dropped({})).toEqual([0, 2]);
    expect(await dropped({ maxMissing: 0 })).toEqual([0, 4]);
    expect(await dropped({ maxMissing: 1 })).toEqual([0, 1]);
  });

  test("one gap in the last value of a long block is still found", async () => {
    const long = planted({ blocks: 1, features: 5000 }).inputs.b1;
    const fit = await analyze(tpca, {
      b1: mapValues(long, (x, i, j) => (i + j === 5019 ? NaN : x)),
    });
    expect(fit.inputs[0].imputedValues).toBe(1);
    expect(fit.blocks.b1.loadings.data.every(Number.isFinite)).toBe(true);
  });

  test("those of samples that are left out do not count", async () => {
    const blocks = { b1: pick(b1, range(600), between(10, 20)), b2: gappy.b2 };
    const { inputs: reports } = await analyze(tpca, blocks, options);
    expect(reports[1]).toMatchObject({ droppedFeatures: 1, imputedValues: 0 });
  });

  test("a sample that is mostly missing is named", async () => {
    const fit = await analyze(tpca, { b1: mapValues(b1, (x, _, j) => (j === 2 ? NaN : x)) });
    expect(fit.warnings.at(-1).message).toMatch(/Over half.*"s3"/);
  });

  test('missing: "fail" refuses, given to the method or to the dataset', async () => {
    const refusal = { code: "MISSING_VALUES", place: { block: "b2", feature: "f6", sample: "s1" } };
    await expect(analyze(tica, gappy, { missing: "fail" })).rejects.toMatchObject(refusal);
    const dataset = await openDataset(gappy, { missing: "fail" });
    await expect(rmt(dataset)).rejects.toMatchObject(refusal);
    expect((await tica(dataset, { missing: "impute" })).options.missing).toBe("impute");
  });

  test("an infinite value is refused by its place", async () => {
    const file = scratch()("b1.npy");
    writeNpy(
      file,
      mapValues(b1, (x, i, j) => (i === 400 && j === 3 ? -Infinity : x)),
    );
    await expect(analyze(tica, { b1: file })).rejects.toMatchObject({
      code: "INFINITE_VALUE",
      place: { file, feature: "f401", sample: "s4" },
    });
  });
});

describe("opening", () => {
  test("does not alter an array, and is not altered by it afterwards", async () => {
    const values = Float64Array.from(b1.values.flat());
    const dataset = await openDataset({ b1: { values, shape: [600, 20] } });
    const before = await tica(dataset, { normalize: "standardize" });
    expect([...values]).toEqual(b1.values.flat());
    structuredClone(values.buffer, { transfer: [values.buffer] });
    expect(await tica(dataset, { normalize: "standardize" })).toEqual(before);
  });

  test("refuses one file under two paths", async () => {
    const path = scratch();
    symlinkSync(writeNpy(path("a.npy"), b1), path("b.npy"));
    await expect(openDataset({ a: path("a.npy"), b: path("b.npy") })).rejects.toMatchObject({
      code: "DUPLICATE_BLOCK",
    });
  });

  const withFirstId = (id) => ({ b1: { ...b1, featureIds: [id, ...b1.featureIds.slice(1)] } });
  test.each([
    ["INVALID_ARGUMENT", {}],
    ["INVALID_ARGUMENT", ["a.npy"]],
    ["INVALID_ARGUMENT", { "../up": b1 }],
    ["INVALID_ARGUMENT", { b1: null }],
    ["INVALID_ARGUMENT", { b1: { values: new Float64Array(6) } }],
    ["INVALID_ARGUMENT", { b1: { values: new Float64Array(6), shape: [2, 4] } }],
    ["INVALID_ARGUMENT", { b1: { values: b1.values, samples: b1.sampleIds } }],
    ["DUPLICATE_BLOCK", { a: b1, A: b2 }],
    ["DUPLICATE_BLOCK", { a: b1, b: b1 }],
    ["EMPTY_INPUT", { b1: [] }],
    ["RAGGED_ROW", { b1: [[1, 2], [3]] }],
    ["NOT_A_NUMBER", { b1: [[1, "2"]] }],
    ["ID_COUNT_MISMATCH", { b1: { ...b1, sampleIds: ["s1"] } }],
    ["DUPLICATE_ID", withFirstId("f600")],
    ["BAD_ID", withFirstId("")],
    ["BAD_ID", withFirstId("a\nb")],
    ["BAD_ID", withFirstId("a\u001b[2J")],
    ["READ_FAILED", { b1: "no-such-file.npy" }],
    ["UNSUPPORTED_FORMAT", { b1: "." }],
  ])("%s (case %#)", async (code, blocks) => {
    await expect(openDataset(blocks)).rejects.toMatchObject({ name: "InputError", code });
  });
});
