/* The tests of every feature: under hidden confounding, with related samples, across tissues, and in regions. */

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Ewas, type EwasOptions, ewas, Matrix } from "tensomics";
import type { Draws } from "./draws.js";
import { NOISES, noiseFor } from "./noise.js";
import { type Case, ONE_THREAD, type Scenario, type Verdicts, withSheet } from "./scenario.js";

const [FEATURES, SAMPLES] = [4000, 120];
const STRENGTHS = [1, 0.4, 1, 0.5, 0.3, 0.3];
/** sva takes seconds, so it gets only a case's first runs, and only with --r. */
const SVA_RUNS = process.env.TENSOMICS_WITH_R ? 3 : 0;

type Columns = Record<string, readonly (string | number)[]>;

interface Study {
  readonly values: Matrix;
  readonly exposure: number[];
  readonly hidden: Matrix;
  readonly responds: boolean[];
}

/** Six hidden factors, two of which correlate so much with the exposure. */
function confounded(draws: Draws, correlation: number, share: number, features = FEATURES): Study {
  const exposure = draws.list(SAMPLES);
  const hidden = draws
    .normals(SAMPLES, STRENGTHS.length)
    .map((own, j, k) =>
      k < 2 ? correlation * exposure[j] + Math.sqrt(1 - correlation ** 2) * own : own,
    );
  const effects = effectsOf(draws, features, share, 5 / Math.sqrt(SAMPLES));
  const values = draws
    .normals(features, SAMPLES)
    .scaleColumns(draws.list(SAMPLES, () => Math.exp(0.1 * draws.normal())))
    .plus(draws.normals(features, STRENGTHS.length).scaleColumns(STRENGTHS).timesTransposed(hidden))
    .map((own, i, j) => own + effects[i] * exposure[j])
    .scaleRows(draws.list(features, () => Math.exp(0.7 * draws.normal())));
  return { values, exposure, hidden, responds: effects.map(Boolean) };
}

function effectsOf(draws: Draws, features: number, share: number, size: number): number[] {
  return draws.list(features, () => +(draws.uniform() < share) * Math.sign(draws.normal()) * size);
}

function tested(blocks: Matrix[], columns: Columns, options: EwasOptions = {}): Promise<Ewas> {
  return withSheet(blocks, columns, (dataset) =>
    ewas(dataset, { test: "exposure", ...options, ...ONE_THREAD }),
  );
}

async function qValuesOf(result: Promise<Ewas> | Ewas, test = 0): Promise<Float64Array> {
  return (await (await result).tests[test].statistics()).contrasts[0].qValue;
}

function hitsOf(
  qValues: ArrayLike<number>,
  responds: readonly boolean[],
): { right: number; share: number } {
  const hits = responds.filter((_, i) => qValues[i] <= 0.05);
  const right = hits.filter(Boolean).length;
  return { right, share: hits.length > 0 ? right / hits.length : 1 };
}

function svaQValues({ values, exposure }: Study): Promise<number[]> {
  return withSheet([values], { exposure }, async (_, sheet) => {
    const [block, out] = ["block.npy", "q.txt"].map((name) => join(dirname(sheet), name));
    const header =
      `{'descr': '<f8', 'fortran_order': False, 'shape': (${values.rows}, ${values.columns}), }`.padEnd(
        117,
      );
    writeFileSync(
      block,
      Buffer.concat([
        Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"),
        Buffer.from(values.data.buffer),
      ]),
    );
    execFileSync("Rscript", ["bench/peers/limma_sva.R", "sva", sheet, "0", "Inf", block, out], {
      env: { ...process.env, OPENBLAS_NUM_THREADS: "1" },
    });
    return readFileSync(out, "utf8").trim().split("\n").map(Number);
  });
}

function confounding(name: string, correlation: number): Scenario[] {
  const common = { method: "ewas", data: `${name} hidden confounding`, isOfEachCase: true };
  const caseOf = (
    share: number,
    runs: number,
    score: (study: Study) => Promise<(q: ArrayLike<number>) => number>,
  ): Case => ({
    name: `${100 * share}% respond`,
    runs,
    quickRuns: 2,
    async trial(draws, run): Promise<Verdicts> {
      const study = confounded(draws, correlation, share);
      const of = await score(study);
      const ours = of(await qValuesOf(tested([study.values], { exposure: study.exposure })));
      return [ours, run < SVA_RUNS ? of(await svaQValues(study)) : undefined];
    },
  });
  const trueShare =
    async ({ responds }: Study) =>
    (q: ArrayLike<number>) =>
      hitsOf(q, responds).share;
  const power = async ({ values, exposure, hidden, responds }: Study) => {
    const factors = Object.fromEntries(STRENGTHS.map((_, k) => [`f${k}`, [...hidden.column(k)]]));
    const options = { surrogates: 0, covariates: Object.keys(factors) };
    const best = hitsOf(
      await qValuesOf(tested([values], { exposure, ...factors }, options)),
      responds,
    ).right;
    return (q: ArrayLike<number>) => hitsOf(q, responds).right / Math.max(1, best);
  };
  return [
    {
      ...common,
      answer: "Hits that are true",
      goal: 0.93,
      cases: [caseOf(0, 400, trueShare), caseOf(0.02, 60, trueShare), caseOf(0.15, 30, trueShare)],
    },
    {
      ...common,
      answer: "The power that the true factors give",
      goal: 0.85,
      cases: [caseOf(0.02, 30, power), caseOf(0.15, 20, power)],
    },
  ];
}

function row(
  data: string,
  answer: string,
  goal: number,
  runs: number,
  trials: Record<string, Case["trial"]>,
): Scenario {
  const entries = Object.entries(trials);
  const cases = entries.map(([name, trial]) => ({
    name,
    runs,
    quickRuns: Math.ceil(6 / entries.length),
    trial,
  }));
  return { method: "ewas", data, answer, goal, cases };
}

const findsNothing = (qValues: Float64Array): boolean => !qValues.some((q) => q <= 0.05);

/** Subjects with so many samples each, whose features follow the subject to differing degrees. */
function relatedTrial(
  sizes: readonly number[],
  within: number,
  share: number,
  followsSize = false,
): Case["trial"] {
  return async (draws) => {
    const owners = sizes.flatMap((size, s) => Array<number>(size).fill(s));
    const ofSubjects = followsSize
      ? sizes.map((size) => (size > 1 ? -1 : 1))
      : draws.list(sizes.length);
    const exposure = owners.map(
      (s) => Math.sqrt(1 - within) * ofSubjects[s] + Math.sqrt(within) * draws.normal(),
    );
    const shared = draws
      .normals(2000, sizes.length)
      .scaleRows(draws.list(2000, () => 2 * draws.uniform()));
    const effects = effectsOf(draws, 2000, share, 1.2);
    const values = draws
      .normals(2000, owners.length)
      .map((own, i, j) => own + shared.get(i, owners[j]) + effects[i] * exposure[j]);
    const columns = { exposure, subject: owners.map((s) => `p${s}`) };
    const [ours, plain] = [
      await qValuesOf(tested([values], columns)),
      await qValuesOf(tested([values], columns, { related: "none", surrogates: 0 })),
    ];
    const responds = effects.map(Boolean);
    const score = (q: Float64Array): number | boolean =>
      share > 0 ? hitsOf(q, responds).right / responds.filter(Boolean).length : findsNothing(q);
    return [score(ours), score(plain)];
  };
}

const relatedCases = (share: number): Record<string, Case["trial"]> => ({
  "three samples of each subject": relatedTrial(Array(40).fill(3), 0, share),
  "one sample of cases, four of controls": relatedTrial(
    [...Array(10).fill(1), ...Array(30).fill(4)],
    0,
    share,
    true,
  ),
  "twins who differ in the exposure": relatedTrial(Array(50).fill(2), 0.5, share),
  "one to six samples each": relatedTrial(
    Array.from({ length: 40 }, (_, s) => 1 + (s % 6)),
    0.1,
    share,
  ),
});

/** Two tissues, whose noise correlates by 0 to 0.9, and a share of features with one effect in both. */
async function tissues(
  draws: Draws,
  share: number,
): Promise<{ result: Ewas; responds: boolean[] }> {
  const [exposure, effects] = [draws.list(80), effectsOf(draws, 2000, share, 0.4)];
  const [common, likeness] = [
    draws.normals(2000, 80),
    draws.list(2000, () => 0.9 * draws.uniform() ** 2),
  ];
  const scales = draws.list(2000, () => Math.exp(0.5 * draws.normal()));
  const blocks = [0, 1].map(() =>
    common
      .map(
        (own, i, j) =>
          Math.sqrt(likeness[i]) * own +
          Math.sqrt(1 - likeness[i]) * draws.normal() +
          effects[i] * exposure[j],
      )
      .plus(draws.normals(2000, 2).timesTransposed(draws.normals(80, 2)), 0.5)
      .scaleRows(scales),
  );
  return { result: await tested(blocks, { exposure }), responds: effects.map(Boolean) };
}

/** Islands of ten features that correlate by 0.6, of which so many respond weakly throughout. */
async function regions(draws: Draws, planted: number): Promise<number[]> {
  const [exposure, islands] = [draws.list(80), draws.normals(300, 80)];
  const values = Matrix.build(
    3000,
    80,
    (i, j) =>
      Math.sqrt(0.6) * islands.get(Math.floor(i / 10), j) +
      Math.sqrt(0.4) * draws.normal() +
      (i < 10 * planted ? 0.55 * exposure[j] : 0),
  );
  const lines = draws
    .list(3000, (i) => i)
    .map((i) => `f${i}\t1\t${10_000 * Math.floor(i / 10) + 100 * (i % 10) + 1}\n`);
  const { tests } = await withSheet([values], { exposure }, (dataset, sheet) => {
    const manifest = join(dirname(sheet), "manifest.tsv");
    writeFileSync(manifest, `probe\tchr\tpos\n${lines.join("")}`);
    return ewas(dataset, { test: "exposure", manifest, ...ONE_THREAD });
  });
  return (tests[0].regions ?? [])
    .filter(({ adjustedP }) => adjustedP <= 0.05)
    .map(({ start }) => Math.floor(start / 10_000));
}

/** Each sample lacks its own share of the cells. */
function gapped(shareOf: (draws: Draws) => number): Case["trial"] {
  return async (draws) => {
    const { values, exposure } = confounded(draws, 0.6, 0, 2000);
    const shares = draws.list(SAMPLES, () => shareOf(draws));
    const block = values.map((own, _, j) => (draws.uniform() < shares[j] ? Number.NaN : own));
    return [findsNothing(await qValuesOf(tested([block], { exposure })))];
  };
}

/** Two thirds of the features differ in tumours, by their purity. */
function tumours(spread: number): Case["trial"] {
  return async (draws) => {
    const exposure = draws.list(SAMPLES, (j) => j % 2);
    const purity = exposure.map((isTumour) => isTumour * (0.6 + spread * (draws.uniform() - 0.5)));
    const effects = effectsOf(draws, 2000, 2 / 3, 2).map((own) => own * (1 + draws.uniform()));
    const values = confounded(draws, 0, 0, 2000).values;
    const spreads = values.rowProducts(values).map((squares) => Math.sqrt(squares / SAMPLES));
    const block = values.map((own, i, j) => own + spreads[i] * effects[i] * purity[j]);
    const responds = effects.map(Boolean);
    return [
      hitsOf(await qValuesOf(tested([block], { exposure })), responds).right /
        responds.filter(Boolean).length,
    ];
  };
}

export const everyFeature: readonly Scenario[] = [
  ...confounding("No", 0),
  ...confounding("Moderate", 0.3),
  ...confounding("Strong", 0.6),
  row("Each kind of noise", "No finding", 0.92, 50 * Object.keys(NOISES).length, {
    async "2,000 features × 60 samples"(draws, run) {
      const block = noiseFor(run).draw(draws, 2000, 60);
      return [findsNothing(await qValuesOf(tested([block], { exposure: draws.list(60) })))];
    },
  }),
  row("Strong confounding in 500 features", "No finding", 0.92, 400, {
    async "500 features"(draws) {
      const { values, exposure } = confounded(draws, 0.6, 0, 500);
      return [findsNothing(await qValuesOf(tested([values], { exposure })))];
    },
  }),
  row("Strong confounding with gaps", "No finding", 0.92, 150, {
    "a fifth missing": gapped(() => 0.2),
    "from none to 40% in a sample": gapped((draws) => 0.4 * draws.uniform()),
  }),
  row("Tumour against normal", "The features that differ", 0.9, 20, {
    "even purity": tumours(0),
    "varying purity": tumours(0.6),
  }),
  row("Related samples", "No finding", 0.92, 150, relatedCases(0)),
  row("Related samples", "The features that respond", 0.7, 10, relatedCases(0.05)),
  row("Two tissues", "No joint finding", 0.92, 300, {
    "no effect": async (draws) => [
      findsNothing((await tissues(draws, 0)).result.across[0].joint.qValue),
    ],
  }),
  row("Two tissues", "No difference between them", 0.92, 300, {
    "one effect in both": async (draws) => [
      findsNothing((await tissues(draws, 0.05)).result.across[0].heterogeneity.qValue),
    ],
  }),
  row("Two tissues", "More true hits jointly than in either", 0.9, 60, {
    async "one effect in both"(draws) {
      const { result, responds } = await tissues(draws, 0.05);
      const alone = [await qValuesOf(result), await qValuesOf(result, 1)].map(
        (q) => hitsOf(q, responds).right,
      );
      return [hitsOf(result.across[0].joint.qValue, responds).right > Math.max(...alone)];
    },
  }),
  row("Correlated neighbours", "No region", 0.92, 300, {
    "no effect": async (draws) => [(await regions(draws, 0)).length === 0],
  }),
  row("Correlated neighbours", "The planted regions", 0.7, 30, {
    "ten regions": async (draws) => [
      new Set((await regions(draws, 10)).filter((island) => island < 10)).size / 10,
    ],
  }),
];
