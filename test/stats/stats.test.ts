import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Matrix } from "../../lib/linalg/matrix.js";
import { benjaminiHochberg } from "../../lib/stats/adjust.js";
import {
  binomialUpperTail,
  chiSquareUpperTail,
  fUpperTail,
  normalUpperTail,
} from "../../lib/stats/distributions.js";
import { conditionalOddsRatio, fisherPValue } from "../../lib/stats/fisher.js";
import { termTests } from "../../lib/stats/linear-model.js";
import { kruskalWallisTest, rankSumTest, signedRankTest } from "../../lib/stats/rank-tests.js";
import { ranking } from "../../lib/stats/ranks.js";
import { readJson } from "../support/files.js";
import { randomRows } from "../support/matrices.js";

const fixture = readJson(new URL("../fixtures/statistics.json", import.meta.url));
const doubles = (values) => Float64Array.from(values);
const integers = (values) => Int32Array.from(values);

function expectRelative(actual, expected, tolerance = 1e-10) {
  const error = actual === expected ? 0 : Math.abs(actual / expected - 1);
  expect(error, `${actual} against ${expected}`).toBeLessThan(tolerance);
}

const expectFarTail = (pValues) => expect(pValues.some((p) => p > 0 && p < 1e-200)).toBe(true);

describe("upper tails", () => {
  test.each([
    ["normal", normalUpperTail],
    ["chiSquare", chiSquareUpperTail],
    ["f", fUpperTail],
    ["binomial", binomialUpperTail],
  ])("%s is R's", (name, tail) => {
    const rows = fixture.tails[name];
    for (const row of rows) expectRelative(tail(...row.slice(0, -1)), row.at(-1));
    expectFarTail(rows.map((row) => row.at(-1)));
  });

  test("run from 1 to 0", () => {
    expect([-Infinity, Infinity].map(normalUpperTail)).toEqual([1, 0]);
    expect([0, Infinity].map((x) => chiSquareUpperTail(x, 3))).toEqual([1, 0]);
    expect([0, Infinity].map((f) => fUpperTail(f, 2, 9))).toEqual([1, 0]);
    expect([0, 6].map((k) => binomialUpperTail(k, 5, 0.3))).toEqual([1, 0]);
    expect([1, 0].map((p) => binomialUpperTail(2, 5, p))).toEqual([1, 0]);
  });
});

test("false discovery rates are R's", () => {
  const { p, q } = fixture.adjust;
  const adjusted = benjaminiHochberg(doubles(p));
  for (const [i, expected] of q.entries()) expectRelative(adjusted[i], expected);
  expect(benjaminiHochberg([])).toEqual(doubles([]));
});

describe("rank tests", () => {
  test.each([
    ["rankSum", ({ values, groups }) => rankSumTest(doubles(values), integers(groups))],
    ["kruskal", ({ values, groups }) => kruskalWallisTest(doubles(values), integers(groups))],
    ["signedRank", ({ x, y }) => signedRankTest(doubles(x), doubles(y))],
  ])("%s is R's", (name, run) => {
    for (const expected of fixture[name]) {
      const found = run(expected);
      expectRelative(found.statistic, expected.statistic);
      expectRelative(found.pValue, expected.pValue);
      if (name === "rankSum") expectRelative(found.effect, expected.effect);
      if (name === "kruskal") {
        expectRelative(found.effect, expected.statistic / (expected.values.length - 1));
      }
    }
    expectFarTail(fixture[name].map(({ pValue }) => pValue));
  });

  test("find nothing where all values tie", () => {
    const [values, groups] = [doubles([2, 2, 2, 2]), integers([0, 1, 1, 0])];
    expect(rankSumTest(values, groups)).toEqual({ statistic: 2, pValue: 1, effect: 0 });
    expect(kruskalWallisTest(values, groups)).toEqual({ statistic: 0, pValue: 1, effect: 0 });
    expect(signedRankTest(values, values)).toEqual({ statistic: 0, pValue: 1 });
  });

  test("a rank counts the lower values and half of the equal ones", () => {
    const value = fc.oneof(fc.double({ noNaN: true }), fc.constantFrom(0, -0, 1, -Infinity));
    const holds = (values) => {
      const count = (passes) => values.filter(passes).length;
      const ranks = values.map((x) => count((y) => y < x) + (count((y) => y === x) + 1) / 2);
      expect(ranking(doubles(values)).ranks).toEqual(doubles(ranks));
    };
    fc.assert(fc.property(fc.array(value, { maxLength: 40 }), holds), { seed: 1 });
  });
});

describe("term tests", () => {
  const tested = (responses, covariates, term) =>
    termTests(
      ...[responses, covariates, term].map((columns) =>
        Matrix.build(responses[0].length, columns.length, (i, j) => columns[j][i]),
      ),
    );
  const shifted = (columns, offset) => columns.map((column) => column.map((x) => x + offset));
  const [y, u, v] = randomRows(3, 40);

  test.each([0, 1e9])("are R's, with an offset of %d", (offset) => {
    for (const { responses, covariates, term, tests } of fixture.terms) {
      const found = tested(...[responses, covariates, term].map((x) => shifted(x, offset)));
      for (const [k, { degrees, ...numbers }] of tests.entries()) {
        expect(found[k].degrees).toEqual(degrees);
        expect("slope" in found[k]).toBe(term.length === 1);
        for (const key of Object.keys(numbers)) expectRelative(found[k][key], numbers[key]);
      }
    }
    expectFarTail(fixture.terms.flatMap(({ tests }) => tests.map(({ pValue }) => pValue)));
  });

  test("need a term that adds rank, and a residual degree of freedom", () => {
    expect(tested([y], [u, v], [u.map((x, i) => x - 3 * v[i])])).toBeUndefined();
    expect(tested([y], [], [u.map(() => 0.1)])).toBeUndefined();
    expect(tested([[1, 2, 4]], [[0, 1, 0]], [[5, 3, 2]])).toBeUndefined();
  });

  test("do not take the rounding of an offset for a new direction", () => {
    expect(tested([y], [u], shifted([u], 1e11))).toBeUndefined();
    expect(tested([y], shifted([u], 1e11), [u])).toBeUndefined();
  });

  test.each([0, 1e9])("find nothing where nothing is left, with an offset of %d", (offset) => {
    const responses = [y.map(() => 0), y.map(() => 0.1), u.map((x) => 3 * x + 7)];
    for (const found of tested(responses, shifted([u], offset), [v])) {
      expect(found).toEqual({ statistic: 0, pValue: 1, explained: 0, slope: 0, degrees: [1, 37] });
    }
  });

  test("see a faint signal beside a strong covariate, and a perfect fit", () => {
    const [plain, faint, perfect] = tested([y, y.map((x, i) => x + 1e8 * u[i]), v], [u], [v]);
    expect(faint.pValue).toBeCloseTo(plain.pValue, 6);
    expect(perfect).toMatchObject({ pValue: 0, explained: 1 });
  });
});

describe("Fisher's test", () => {
  const fisherTest = (table, alternative) => ({
    pValue: fisherPValue(table, alternative),
    oddsRatio: conditionalOddsRatio(table),
  });

  test("under other odds is the tail of the noncentral distribution", () => {
    const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
    for (const odds of [0.05, 0.7, 3, 400]) {
      const terms = Array.from(
        { length: 21 },
        (_, a) => choose(20, a) * choose(180, 30 - a) * odds ** a,
      );
      const from = (a) => terms.slice(a).reduce((x, y) => x + y);
      for (const a of [1, 4, 12, 20])
        expectRelative(
          fisherPValue([a, 30 - a, 20 - a, 150 + a], "greater", odds),
          from(a) / from(0),
        );
    }
  });

  test("is R's", () => {
    for (const { table, twoSided, greater, root } of fixture.fisher) {
      expectRelative(fisherTest(table, "two-sided").pValue, twoSided);
      expectRelative(fisherTest(table, "greater").pValue, greater);
      expectRelative(fisherTest(table, "greater").oddsRatio, root === "Inf" ? Infinity : root);
    }
    expectFarTail(fixture.fisher.map(({ greater }) => greater));
  });

  test("the odds ratio is fisher.test's, as closely as that seeks it or its inverse", () => {
    const folded = (ratio) => Math.min(ratio, 1 / ratio);
    for (const { table, estimate } of fixture.fisher.filter(({ root }) => root !== "Inf")) {
      const { oddsRatio } = fisherTest(table, "two-sided");
      expect(Math.abs(folded(oddsRatio) - folded(estimate))).toBeLessThan(1e-4);
    }
  });

  test("finds nothing where a margin is empty", () => {
    for (const alternative of ["greater", "two-sided"]) {
      expect(fisherTest([0, 0, 3, 4], alternative)).toEqual({ pValue: 1, oddsRatio: 1 });
      expect(fisherTest([3, 0, 4, 0], alternative)).toEqual({ pValue: 1, oddsRatio: 1 });
      expect(fisherTest([0, 0, 0, 0], alternative)).toEqual({ pValue: 1, oddsRatio: 1 });
    }
  });

  test("swapping the rows inverts the odds ratio and keeps the p-value", () => {
    const count = fc.oneof(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 1, max: 400 }));
    const holds = (a, b, c, d) => {
      const found = fisherTest([a, b, c, d], "two-sided");
      const swapped = fisherTest([c, d, a, b], "two-sided");
      expectRelative(swapped.pValue, found.pValue);
      expectRelative(swapped.oddsRatio, 1 / found.oddsRatio);
    };
    fc.assert(fc.property(count, count, count, count, holds), { seed: 1, numRuns: 500 });
  });
});
