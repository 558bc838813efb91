/** Counts, with the rows (a, b) and (c, d). */
export type FourfoldTable = readonly [a: number, b: number, c: number, d: number];

/** A table this much likelier than the observed one still counts as its equal, as in R. */
const TIE_MARGIN = 1 + 1e-7;

/**
 * Fisher's exact test. "greater" asks whether a is larger than the margins explain, given that
 * chance alone has this odds ratio.
 */
export function fisherPValue(
  table: FourfoldTable,
  alternative: "greater" | "two-sided",
  odds = 1,
): number {
  const [a, b, c, d] = table;
  if (alternative === "greater" && a * d === 0) return 1;
  const excess = a - modeOf(table, odds);
  const likeliest: FourfoldTable = [a - excess, b + excess, c + excess, d - excess];
  const downTo = (negligible: number): number => {
    const { shifts, weights } = neighbors(likeliest, odds, negligible);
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
  };
  const rough = downTo(1e-20);
  return rough > 1e-4 ? rough : downTo(1e-320);
}

/** The cross-product ratio, of counts or of their expectations. */
export function oddsOf([a, b, c, d]: FourfoldTable): number {
  return (Math.max(0, a) * Math.max(0, d)) / (Math.max(0, b) * Math.max(0, c));
}

/** The likeliest a with these margins: the last at which a step up still gains. */
function modeOf([a, b, c, d]: FourfoldTable, odds: number): number {
  let [low, high] = [a - Math.min(a, d), a + Math.min(b, c)];
  while (low < high) {
    const next = Math.ceil((low + high) / 2);
    const up = next - a;
    if (odds * (b - up + 1) * (c - up + 1) >= next * (d + up)) low = next;
    else high = next - 1;
  }
  return low;
}

/** The odds ratio under which a is its own expectation, by Newton's method on the logarithm; 1 where a margin is empty. */
export function conditionalOddsRatio(table: FourfoldTable): number {
  const [a, b, c, d] = table;
  if (a * d === 0 && b * c === 0) return 1;
  // This makes the observed table the likeliest, so it starts near the answer.
  let oddsRatio = oddsOf(table);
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
