import { expect, test } from "vitest";
import { benjaminiHochberg } from "../../lib/stats/adjust.js";
import { fUpperTail } from "../../lib/stats/distributions.js";
import { FTails } from "../../lib/stats/f-tails.js";
import { normals } from "../support/ewas.js";
import { range } from "../support/matrices.js";

test.for([1, 2, 5, 30])("the tables keep seven digits of every tail, on %i df", (df1) => {
  const tails = new FTails();
  const errors = [3, 17.3, 150, 1e5].flatMap((df2) =>
    range(400).map((k) => {
      const [f, exact] = [1.05 ** k / 1e5, fUpperTail(1.05 ** k / 1e5, df1, df2)];
      return exact > 0 ? Math.abs(tails.upper(f, df1, df2) / exact - 1) : 0;
    }),
  );
  expect(Math.max(...errors)).toBeLessThan(1e-7);
});

test("many q-values are those of the definition, with ties, clumps and gaps", () => {
  const normal = normals(1);
  const p = range(6000).map(
    (i) =>
      [Math.exp(-Math.abs(30 * normal())), 0.5, 1, Number.NaN][i % 9] ?? Math.abs(normal()) % 1,
  );
  const sorted = p.filter((own) => own >= 0).sort((a, b) => a - b);
  const rates = sorted.map((own, k) => (sorted.length / (k + 1)) * own);
  const expected = p.map((own) => (own >= 0 ? Math.min(...rates.slice(sorted.indexOf(own))) : own));
  expect([...benjaminiHochberg(p)]).toEqual(expected);
});
