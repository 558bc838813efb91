/* Whether the tests of phenotypes claim a finding, in studies of the designs that mislead plain tests. */

import { type AssociateOptions, associate, Matrix, mcia } from "tensomics";
import type { Draws } from "./draws.js";
import { noiseFor, planted } from "./noise.js";
import { type Case, ONE_THREAD, type Scenario, testRows, withBlocks } from "./scenario.js";

const FEATURES = 300;
const PLAIN = { testRule: "paper", related: "none" } as const;

type Columns = Record<string, readonly (string | number)[]>;

interface Study {
  /** Each is planted in both blocks. The first is the one that an effect goes with. */
  readonly sources: readonly (readonly number[])[];
  readonly sheet: Columns;
  /** This sample is so many times as noisy as the rest. */
  readonly noisy?: number;
  readonly covariates?: readonly string[];
}

/** With an `effect` other than 0, the column "planted" or the survival time goes with the first source. */
type Design = (draws: Draws, effect: number) => Study;

function caseOf(name: string, design: Design, effect: number, runs: number): Case {
  return {
    name,
    runs,
    quickRuns: 3,
    async trial(draws, run) {
      const { sources, sheet, noisy = 1, covariates = [] } = design(draws, effect);
      const scores = Matrix.fromColumns(sources);
      const strengths = sources.map((_, k) => 80 / (1 + k));
      const blocks = [0, 1].map(() =>
        planted(draws, noiseFor(run), FEATURES, scores, strengths).map((x, _, j) =>
          j === 0 && noisy > 1 ? x * (1 + (noisy - 1) * draws.normal()) : x,
        ),
      );
      const fit = await withBlocks(blocks, (dataset) =>
        mcia(dataset, {
          components: 6,
          normalize: "standardize",
          rankRule: "paper",
          ...ONE_THREAD,
        }),
      );
      const samples = fit.sampleIds.map((sample, j) => ({
        sample,
        ...Object.fromEntries(Object.entries(sheet).map(([column, own]) => [column, own[j]])),
      }));
      const isRight = async (options: AssociateOptions): Promise<boolean> => {
        const { rows } = await associate(fit, { samples, covariates: [...covariates], ...options });
        const found = rows.filter(({ qValue }) => qValue <= 0.05);
        return effect === 0
          ? found.length === 0
          : found.some(({ phenotype }) => /^(planted|OS_)/.test(phenotype));
      };
      const numeric = covariates.filter((column) => typeof sheet[column][0] === "number");
      return [await isRight({}), await isRight({ ...PLAIN, survival: ["none"], numeric })];
    },
  };
}

function several(prefix: string, count: number, draw: () => readonly (string | number)[]): Columns {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`${prefix}${i}`, draw()]));
}

function groupsOf(values: readonly number[], cuts: readonly number[]): string[] {
  return values.map((x) => `group${cuts.filter((cut) => x > cut).length}`);
}

function withEffect(own: readonly number[], source: readonly number[], effect: number): number[] {
  return own.map((x, j) => x + effect * source[j]);
}

function followed(draws: Draws, risks: readonly number[], ends: readonly number[]): Columns {
  const deaths = risks.map((risk) => (-80 * Math.log(draws.uniform())) / Math.exp(risk));
  return {
    OS_MONTHS: deaths.map((death, j) => Math.ceil(Math.min(death, ends[j]))),
    OS_STATUS: deaths.map((death, j) => (death < ends[j] ? "1:DECEASED" : "0:LIVING")),
  };
}

/** Each subject has a level and a trend of its own, in the sources and in the traits. */
function repeated(visitsOf: (draws: Draws) => readonly number[], isWithin: boolean): Design {
  return (draws, effect) => {
    const visits = visitsOf(draws);
    const who = visits.flatMap((count, s) => Array<number>(count).fill(s));
    const visit = visits.flatMap((count) => draws.list(count, (v) => v));
    const shared = (): number[] => {
      const own = draws.list(visits.length);
      return who.map((s) => own[s]);
    };
    const drifting = (): number[] => {
      const [level, trend] = [shared(), shared()];
      const middle = (j: number): number => (visits[who[j]] - 1) / 2;
      return visit.map(
        (v, j) =>
          level[j] + (0.7 * trend[j] * (v - middle(j))) / (middle(j) || 1) + 0.3 * draws.normal(),
      );
    };
    const [trait, survival] = [
      isWithin ? draws.list(who.length) : shared(),
      followed(
        draws,
        visits.map(() => 0),
        visits.map(() => 120),
      ),
    ];
    return {
      sources: [withEffect(drifting(), trait, effect), drifting(), shared()],
      sheet: {
        subject: who.map((s) => `P${s}`),
        planted: trait,
        visit: visit.map((v) => `visit${v}`),
        ...several("level", 3, shared),
        ...several("kind", 2, () => groupsOf(shared(), [0])),
        ...several("site", 1, () => groupsOf(shared(), [-0.5, 0.5])),
        ...several("course", 3, drifting),
        ...several("stage", 2, () => groupsOf(drifting(), [-0.7, 0.7])),
        ...(effect === 0 && {
          OS_MONTHS: who.map((s) => survival.OS_MONTHS[s]),
          OS_STATUS: who.map((s) => survival.OS_STATUS[s]),
        }),
      },
    };
  };
}

/** Half of the pairs are identical twins, who are twice as alike as the others. */
function twins(pairs: number): Design {
  return (draws, effect) => {
    const inherited = (): number[] =>
      draws.list(pairs).flatMap((common, pair) => {
        const likeness = pair % 2 ? 0.9 : 0.45;
        return draws.list(
          2,
          () => Math.sqrt(likeness) * common + Math.sqrt(1 - likeness) * draws.normal(),
        );
      });
    const trait = inherited();
    return {
      sources: [withEffect(inherited(), trait, effect), inherited(), inherited()],
      sheet: {
        twin_pair: trait.map((_, j) => j >> 1),
        zygosity: trait.map((_, j) => ((j >> 1) % 2 ? "MZ" : "DZ")),
        planted: trait,
        ...several("trait", 8, inherited),
        ...several("disease", 3, () => groupsOf(inherited(), [0.5])),
        ...(effect === 0 &&
          followed(
            draws,
            inherited(),
            trait.map(() => 100),
          )),
      },
    };
  };
}

/** The later cohort differs in a source, and was followed for less long. */
function cohorts(samples: number, noisy: number): Design {
  return (draws, effect) => {
    const [risk, cohort] = [draws.list(samples), draws.list(samples, (j) => (j % 2 ? 1 : -1))];
    const ends = cohort.map((own) =>
      own > 0 ? 6 + 24 * draws.uniform() : 40 + 80 * draws.uniform(),
    );
    const sheet = followed(
      draws,
      risk.map((own) => effect * own),
      ends,
    );
    return { sources: [risk, cohort], sheet, noisy };
  };
}

function skewed(samples: number, isAdjusted: boolean): Design {
  return (draws, effect) => {
    const [age, source] = [draws.list(samples), draws.list(samples)];
    const latent = (): number[] => withEffect(draws.list(samples), age, +isAdjusted);
    const skew = (values: number[]): number[] =>
      values.map((x) => (x < 0.3 ? 0 : Math.exp(1.5 * x)));
    return {
      sources: [source, withEffect(draws.list(samples), age, 2)],
      sheet: {
        planted: skew(withEffect(latent(), source, effect)),
        ...several("trait", 20, () => skew(latent())),
        ...(isAdjusted && { age }),
      },
      noisy: 6,
      covariates: isAdjusted ? ["age"] : [],
    };
  };
}

function rare(samples: number): Design {
  return (draws, effect) => {
    const members = (count: number): number[] =>
      draws.shuffled(draws.list(samples, (j) => +(j < count)));
    const [age, carriers] = [draws.list(samples), members(5)];
    const small = (): string[] => groupsOf(members(1 + Math.floor(4 * draws.uniform())), [0]);
    return {
      sources: [
        withEffect(draws.list(samples), carriers, effect),
        withEffect(draws.list(samples), age, 2),
      ],
      sheet: { age, planted: groupsOf(carriers, [0]), ...several("mutation", 20, small) },
      noisy: 6,
      covariates: ["age"],
    };
  };
}

/** A source of two narrow modes, as sex is, and traits that follow the log of a skewed covariate. */
function bimodal(draws: Draws, effect: number): Study {
  const [logs, carriers] = [draws.list(100), draws.list(100, () => +(draws.uniform() < 0.25))];
  const trait = (): number[] => withEffect(draws.list(100), logs, 2);
  return {
    sources: [carriers.map((own) => 4 * own), draws.list(100)],
    sheet: {
      marker: logs.map(Math.exp),
      planted: withEffect(trait(), carriers, effect),
      ...several("trait", 10, trait),
    },
    covariates: ["marker"],
  };
}

/** The batches' effects do not follow their numbers, and the traits differ between batches too. */
function numbered(batches: number): Design {
  return (draws, effect) => {
    const batch = draws.list(96, (j) => j % batches);
    const byBatch = (): number[] => {
      const own = draws.list(batches);
      return batch.map((b) => own[b] + draws.normal());
    };
    const trait = byBatch();
    return {
      sources: [withEffect(byBatch(), trait, effect), byBatch()],
      sheet: { round: batch, planted: trait, ...several("trait", 10, byBatch) },
      covariates: ["round"],
    };
  };
}

function clean(kind: "number" | "groups", isAdjusted: boolean): Design {
  return (draws, effect) => {
    const [trait, age] = [draws.list(100), draws.list(100)];
    const as = (values: number[]): Columns[string] =>
      kind === "number" ? values : groupsOf(values, [0]);
    return {
      sources: [withEffect(draws.list(100), trait, effect), age],
      sheet: {
        planted: as(trait),
        ...several("trait", 5, () => as(draws.list(100))),
        ...(isAdjusted && { age }),
      },
      covariates: isAdjusted ? ["age"] : [],
    };
  };
}

/** Each case has its design, and the size of its planted effect. */
function rows(data: string, designs: Record<string, readonly [Design, number]>): Scenario[] {
  const cases = (isPlanted: boolean, runs: number): Case[] =>
    Object.entries(designs).map(([name, [design, effect]], _, all) =>
      caseOf(name, design, isPlanted ? effect : 0, Math.ceil(runs / all.length)),
    );
  return testRows("phenotypes", data, cases);
}

const uneven = (draws: Draws): number[] =>
  draws.list(30, () => Math.ceil(8 * draws.uniform() ** 2));

export const phenotypes: readonly Scenario[] = [
  ...rows("Repeated samples", {
    "20 subjects × 4": [repeated(() => Array(20).fill(4), false), 1.6],
    "8 subjects × 10": [repeated(() => Array(8).fill(10), true), 1],
    "30 subjects × 1 to 8": [repeated(uneven, true), 0.6],
    "6 of 60 subjects twice": [
      repeated((draws) => draws.list(60, (s) => (s < 6 ? 2 : 1)), false),
      0.8,
    ],
  }),
  ...rows("Twins", { "20 pairs": [twins(20), 1.3], "76 pairs": [twins(76), 0.5] }),
  ...rows("Unequal follow-up", {
    "200 samples": [cohorts(200, 1), 0.6],
    "60 samples": [cohorts(60, 1), 1.2],
    "one noisy sample in 100": [cohorts(100, 8), 0.9],
  }),
  ...rows("An outlier, and skewed traits", {
    "60 samples": [skewed(60, false), 1.2],
    "60 samples, a covariate": [skewed(60, true), 1.5],
    "two modes, a skewed covariate": [bimodal, 2],
    "200 samples, a covariate": [skewed(200, true), 0.6],
  }),
  ...rows("Rare groups, with a covariate", {
    "60 samples": [rare(60), 4],
    "200 samples": [rare(200), 3],
  }),
  ...rows("A numbered batch as a covariate", {
    "4 batches": [numbered(4), 0.6],
    "16 batches": [numbered(16), 0.7],
  }),
  {
    method: "phenotypes",
    data: "Clean, independent samples",
    answer: "A weak planted effect",
    goal: 0.9,
    isRelative: true,
    cases: [
      caseOf("a number", clean("number", false), 0.4, 300),
      caseOf("a number, a covariate", clean("number", true), 0.4, 300),
      caseOf("two groups, a covariate", clean("groups", true), 0.5, 300),
    ],
  },
];
