// The exact null distributions of Wilcoxon's statistics without ties, from generating functions.

/** P(W ≤ w) for each w, with groups of m and n: Π (1 − qⁿ⁺ⁱ) / (1 − qⁱ) over i ≤ m. */
export function rankSumDistribution(m: number, n: number): Float64Array {
  return cumulated(`rank sum ${m} ${n}`, m * n, (ways) => {
    for (let i = 1; i <= m; i++) {
      for (let w = m * n; w >= n + i; w--) ways[w] -= ways[w - n - i];
      for (let w = i; w <= m * n; w++) ways[w] += ways[w - i];
    }
  });
}

/** P(V ≤ v) for each v, with n pairs: Π (1 + qⁱ) over i ≤ n. */
export function signedRankDistribution(n: number): Float64Array {
  const largest = (n * (n + 1)) / 2;
  return cumulated(`signed rank ${n}`, largest, (ways) => {
    for (let i = 1; i <= n; i++) {
      for (let v = largest; v >= i; v--) ways[v] += ways[v - i];
    }
  });
}

/** Every component is tested with the same sizes. Only small samples come here, which bounds it. */
const known = new Map<string, Float64Array>();

/** `expand` turns the polynomial 1 into the counts. They pass 2⁵³, where doubles would cancel. */
function cumulated(key: string, largest: number, expand: (ways: bigint[]) => void): Float64Array {
  let distribution = known.get(key);
  if (!distribution) {
    const ways = [1n, ...new Array<bigint>(largest).fill(0n)];
    expand(ways);
    for (let at = 1; at <= largest; at++) ways[at] += ways[at - 1];
    distribution = Float64Array.from(ways, (count) => Number(count) / Number(ways[largest]));
    known.set(key, distribution);
  }
  return distribution;
}
