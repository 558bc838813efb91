import { describe, expect, test } from "vitest";
import { Run } from "../../lib/core/run.js";
import { mean, range } from "../../lib/core/vector.js";
import { LEAST_P, scoreSets } from "../../lib/stats/gsea/test.js";
import { seededRandom } from "../../lib/stats/random.js";

const distributions = {
  normal: (random) => random.normal(),
  // The kurtosis is 3 exp(4 × 0.9²) = 77.
  heavy: (random) => random.normal() * Math.exp(0.9 * random.normal()),
  positive: (random) => random.normal() ** 2,
  sparse: (random) => (random.uniform() < 0.05 ? random.normal() : 0),
};

function statisticsOf(name, count, random) {
  return Float64Array.from({ length: count }, () => distributions[name](random));
}

function randomSet(size, count, random) {
  const members = new Set();
  while (members.size < size) members.add(random.below(count));
  return Int32Array.from(members);
}

function score(statistics, sets, { permutations = 1000, seed = 1, ...options } = {}) {
  return scoreSets(statistics, sets, { permutations, seed }, Run.start(options).stage("sets"));
}

/** Of ln p, from 1,000 permutations: twice that of independent particles, for each halving of p. */
function expectedVariance(p) {
  let variance = (1 / Math.max(p, 0.4) - 1) / 500 + 1 / 1000;
  for (let level = 0; level < Math.log2(0.4 / p); level++) {
    variance += 2 / Math.max(48, 400 / (1 + level / 10));
  }
  return variance;
}

describe("scores", () => {
  function runningSum(statistics, set) {
    const order = range(statistics.length).sort((a, b) => statistics[b] - statistics[a]);
    const total = set.reduce((sum, gene) => sum + Math.abs(statistics[gene]), 0);
    let [sum, extreme, peak] = [0, 0, 0];
    for (const [rank, gene] of order.entries()) {
      sum += set.includes(gene)
        ? Math.abs(statistics[gene]) / total
        : -1 / (order.length - set.length);
      if (Math.abs(sum) > Math.abs(extreme)) [extreme, peak] = [sum, rank];
    }
    const edge = extreme > 0 ? order.slice(0, peak + 1) : order.slice(peak).reverse();
    return { score: extreme, leadingEdge: edge.filter((gene) => set.includes(gene)) };
  }

  test.each(["normal", "heavy", "positive"])("follow the running sum: %s", async (name) => {
    const random = seededRandom(1);
    const statistics = statisticsOf(name, 300, random);
    const sizes = [1, 2, 5, 13, 40, 149, 150, 151, 280, 299].flatMap((size) => [size, size, size]);
    const sets = sizes.map((size) => randomSet(size, 300, random));
    for (const [i, found] of (await score(statistics, sets)).entries()) {
      const expected = runningSum(statistics, sets[i]);
      expect(found.score).toBeCloseTo(expected.score, 10);
      expect([...found.leadingEdge]).toEqual(expected.leadingEdge);
      expect(found.normalized / found.score).toBeGreaterThan(0.999);
      expect(found.pValue).toBeGreaterThan(1e-4);
      expect(found.pValue).toBeLessThanOrEqual(1);
    }
  });

  test("are 0 for sets without weight", async () => {
    const nothing = { score: 0, normalized: 0, pValue: 1, leadingEdge: new Int32Array() };
    expect(await score(new Float64Array(9), [Int32Array.of(0, 1)])).toEqual([nothing]);
    expect(await score(Float64Array.of(3, 0, 0, 1), [Int32Array.of(1, 2)])).toEqual([nothing]);
    expect(await score(Float64Array.of(3, 1), [])).toEqual([]);
  });

  test("owe nothing to the order of tied genes", async () => {
    const sets = range(40).map((i) => Int32Array.from(range(50), (j) => 50 * i + j));
    const found = await score(new Float64Array(2000).fill(1), sets);
    expect(Math.min(...found.map(({ pValue }) => pValue))).toBeGreaterThan(0.001 / 40);
  });
});

describe("against a million permutations", () => {
  const [count, draws] = [2000, 1_000_000];

  function drawSets(size, random) {
    const pool = Uint16Array.from(range(count));
    const all = new Uint16Array(draws * size);
    const setAt = (draw) => all.subarray(draw * size, (draw + 1) * size);
    for (let draw = 0; draw < draws; draw++) {
      for (let i = 0; i < size; i++) {
        const j = i + Math.floor(random.uniform() * (count - i));
        all[draw * size + i] = pool[j];
        pool[j] = pool[i];
        pool[i] = all[draw * size + i];
      }
      setAt(draw).sort();
    }
    return setAt;
  }

  function plainScore(falling, ranks) {
    let [total, sum, extreme] = [0, 0, 0];
    for (let i = 0; i < ranks.length; i++) total += Math.abs(falling[ranks[i]]);
    for (let i = 0; i < ranks.length; i++) {
      sum -= (ranks[i] - (i > 0 ? ranks[i - 1] + 1 : 0)) / (count - ranks.length);
      if (-sum > Math.abs(extreme)) extreme = sum;
      sum += Math.abs(falling[ranks[i]]) / total;
      if (sum > Math.abs(extreme)) extreme = sum;
    }
    return extreme;
  }

  // Sizes 5 and 16 are on the grid. Between its sizes, 5% is allowed for the curvature of ln p.
  test.each([
    [5, 0],
    [16, 0],
    [38, 0.05],
  ])("sets of %i", async (size, curvature) => {
    const random = seededRandom(size);
    const setAt = drawSets(size, random);
    for (const name of ["normal", "heavy"]) {
      const falling = statisticsOf(name, count, random).sort().reverse();
      const scores = new Float64Array(draws).map((_, draw) => plainScore(falling, setAt(draw)));
      const rising = scores.toSorted();
      const negatives = rising.findIndex((value) => value > 0);
      for (const side of [rising.subarray(0, negatives), rising.subarray(negatives).toReversed()]) {
        const targets = [0.5, 0.1, 1e-2, 1e-3, 1e-4, 2e-5].map((p) => side[(p * side.length) | 0]);
        const sets = targets.map((target) => Int32Array.from(setAt(scores.indexOf(target))));
        const seeds = range(4);
        const runs = await Promise.all(seeds.map((seed) => score(falling, sets, { seed })));
        for (const [i, target] of targets.entries()) {
          const extremes = side.findIndex((value) => Math.abs(value) < Math.abs(target) - 1e-12);
          const p = extremes / side.length;
          const error = mean(runs.map((found) => Math.log(found[i].pValue / p)));
          const deviation = Math.sqrt(expectedVariance(p) / seeds.length + 1 / extremes);
          expect(Math.abs(error), `${name}, p = ${p}`).toBeLessThan(4 * deviation + curvature);
          // Scores vary by under 30% of their mean, and each run has about 500 of each sign.
          const ratio = mean(runs.map((found) => found[i].normalized)) / target;
          expect(Math.abs(ratio * Math.abs(mean(side)) - 1)).toBeLessThan(
            (4 * 0.3) / Math.sqrt(500 * seeds.length),
          );
        }
      }
    }
  });
});

describe("deep tails", () => {
  const count = 5000;
  // Equal weights but for rounding, which keeps the genes in this order.
  const falling = Float64Array.from(range(count), (i) => {
    const place = count / 2 - i - 0.5;
    return Math.sign(place) + place * 1e-15;
  });

  /** Counts lattice paths. This far out, none goes further the other way; half have each sign. */
  function exactP(size, height) {
    const paths = new Float64Array(size + 1);
    paths[0] = 1;
    let crossed = 0;
    for (let rank = 0; rank < count; rank++) {
      for (let hits = Math.min(rank, size - 1); hits >= 0; hits--) {
        const hit = (paths[hits] * (size - hits)) / (count - rank);
        paths[hits] -= hit;
        if ((hits + 1) / size - (rank - hits) / (count - size) >= height - 1e-10) crossed += hit;
        else paths[hits + 1] += hit;
      }
    }
    return 2 * crossed;
  }

  /** Evenly spread over as many ranks as give about this score. */
  function setNear(size, score) {
    const height = Math.abs(score);
    const ranks = range(size).map((i) => Math.floor(((i + 1) / size) * (1 - height) * count));
    return Int32Array.from(ranks, (rank) => (score > 0 ? rank : count - 1 - rank));
  }

  test("match the exact count, and do not fall short of it", async () => {
    const sets = [
      setNear(16, 0.77),
      setNear(16, 0.99),
      setNear(28, -0.81),
      setNear(28, -0.975),
      setNear(54, 0.8),
      setNear(150, -0.28),
      setNear(150, -0.56),
    ];
    const runs = [];
    for (const seed of range(6)) runs.push(await score(falling, sets, { seed }));
    const errors = sets.map((set, i) => {
      const p = exactP(set.length, Math.abs(runs[0][i].score));
      expect(p).toBeGreaterThan(1e-48);
      expect(p).toBeLessThan(1e-9);
      const error = mean(runs.map((found) => Math.log(found[i].pValue / p)));
      return error / Math.sqrt(expectedVariance(p) / runs.length);
    });
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(4);
    // The sets have four independent sizes and signs.
    expect(mean(errors)).toBeGreaterThan(-3 / Math.sqrt(4));
  });

  test("end at the floor, or at the chance of a single set", async () => {
    const top = (size) => Int32Array.from(range(size));
    const [few, many] = await score(falling, [top(3), top(100)]);
    const single = 2 / ((count * (count - 1) * (count - 2)) / 6);
    expect(few.pValue).toBeGreaterThanOrEqual(single / 2);
    expect(Math.abs(Math.log(few.pValue / single))).toBeLessThan(
      4 * Math.sqrt(expectedVariance(single)),
    );
    expect(many.pValue).toBe(LEAST_P);
  });

  test("depend on the seed, and not on the other sets", async () => {
    const set = setNear(40, 0.42);
    const [alone] = await score(falling, [set]);
    const others = [setNear(39, 0.58), setNear(300, -0.11)];
    expect((await score(falling, [...others, set]))[2]).toEqual(alone);
    expect((await score(falling, [set], { seed: 2 }))[0].pValue).not.toBe(alone.pValue);
  });
});

test.each(Object.keys(distributions))("p-values of random sets are uniform: %s", async (name) => {
  const random = seededRandom(3);
  const statistics = statisticsOf(name, 10_000, random);
  const sizes = range(5000).map(() => Math.round(15 * 20 ** random.uniform()));
  const sets = sizes.map((size) => randomSet(size, 10_000, random));
  const found = await score(statistics, sets, { permutations: 10_000 });
  const p = Float64Array.from(found.filter((set) => set.score !== 0).map((set) => set.pValue));
  const gaps = p.sort().map((value, i) => Math.abs(value - (i + 0.5) / p.length));
  // Kolmogorov's 0.1% point, for the sets against the permutations.
  expect(Math.max(...gaps)).toBeLessThan(1.95 * Math.sqrt(1 / p.length + 1 / 10_000));
  const small = p.filter((value) => value < 0.01).length;
  expect(Math.abs(small - 0.01 * p.length)).toBeLessThan(3.3 * Math.sqrt(0.01 * p.length));
});

test("reports rising progress, and stops on a signal", async () => {
  const statistics = statisticsOf("normal", 2000, seededRandom(4)).sort();
  const sets = [Int32Array.from(range(20))];
  const fractions = [];
  await score(statistics, sets, { onProgress: ({ fraction }) => fractions.push(fraction) });
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect(fractions.at(-1)).toBe(1);

  const controller = new AbortController();
  const onProgress = ({ fraction }) => fraction >= 0.5 && controller.abort();
  const aborted = score(statistics, sets, { signal: controller.signal, onProgress });
  await expect(aborted).rejects.toThrow(/abort/);
});
