/** Counts, with the rows (a, b) and (c, d). */
export type FourfoldTable = readonly [a: number, b: number, c: number, d: number];

export interface FisherTest {
  readonly pValue: number;
  /** The conditional maximum-likelihood estimate; 1 where a margin is empty. */
  readonly oddsRatio: number;
}

/** A table this much likelier than the observed one still counts as its equal, as in R. */
const TIE_MARGIN = 1 + 1e-7;

/** Fisher's exact test. "greater" asks whether a is larger than the margins explain. */
export function fisherTest(table: FourfoldTable, alternative: "greater" | "two-sided"): FisherTest {
  return { pValue: pValueOf(table, alternative), oddsRatio: conditionalOddsRatio(table) };
}

function pValueOf([a, b, c, d]: FourfoldTable, alternative: "greater" | "two-sided"): number {
  const mode = Math.floor(((a + b + 1) * (a + c + 1)) / (a + b + c + d + 2));
  const excess = a - mode;
  const likeliest: FourfoldTable = [mode, b + excess, c + excess, d - excess];
  const { shifts, weights } = neighbors(likeliest, 1, 1e-320);
  const observed = weights[shifts.indexOf(excess)] ?? 0;
  let tail = 0;
  let total = 0;
  for (let at = 0; at < weights.length; at++) {
    const isExtreme =
      alternative === "greater" ? shifts[at] >= excess : weights[at] <= observed * TIE_MARGIN;
    if (isExtreme) tail += weights[at];
    total += weights[at];
  }
  return tail / total;
}

/** The odds ratio under which a is its own expectation, by Newton's method on the logarithm. */
function conditionalOddsRatio(table: FourfoldTable): number {
  const [a, b, c, d] = table;
  if (a * d === 0 && b * c === 0) return 1;
  // This makes the observed table the likeliest, so it starts near the answer.
  let oddsRatio = (a * d) / (b * c);
  if (oddsRatio === 0 || oddsRatio === Infinity) return oddsRatio;
  for (let step = Infinity; Math.abs(step) > 1e-7; ) {
    const { shifts, weights } = neighbors(table, oddsRatio, 1e-17);
    let [total, first, second] = [0, 0, 0];
    for (let at = 0; at < weights.length; at++) {
      total += weights[at];
      first += weights[at] * shifts[at];
      second += weights[at] * shifts[at] ** 2;
    }
    const mean = first / total;
    step = -mean / (second / total - mean ** 2);
    oddsRatio *= Math.exp(step);
  }
  return oddsRatio;
}

/**
 * The tables with the same margins: how far each one's a lies from this one's, and its probability
 * over this one's, down to `negligible`. Ratios keep the digits that log-factorials would lose.
 */
function neighbors(
  [a, b, c, d]: FourfoldTable,
  oddsRatio: number,
  negligible: number,
): { shifts: number[]; weights: number[] } {
  const shifts: number[] = [];
  const weights: number[] = [];
  for (let up = 0, weight = 1; weight > negligible; up++) {
    shifts.push(up);
    weights.push(weight);
    weight *= (oddsRatio * (b - up) * (c - up)) / ((a + up + 1) * (d + up + 1));
  }
  for (let down = 1, weight = 1; ; down++) {
    weight *= ((a - down + 1) * (d - down + 1)) / (oddsRatio * (b + down) * (c + down));
    if (!(weight > negligible)) return { shifts, weights };
    shifts.push(-down);
    weights.push(weight);
  }
}
