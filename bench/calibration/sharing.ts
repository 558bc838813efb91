/* What JIVE and CCA take to be shared. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  type BlockInput,
  type CcaOptions,
  cca,
  type Dataset,
  jive,
  type Matrix,
  type MatrixInput,
} from "tensomics";
import { sharedData } from "../inputs.js";
import type { Draws } from "./draws.js";
import { noiseFor, planted, strengthsOf } from "./noise.js";
import {
  type Case,
  ONE_THREAD,
  recovers,
  type Scenario,
  unlessNoise,
  type Verdicts,
  withBlocks,
} from "./scenario.js";

interface Design {
  readonly samples: number;
  readonly features: number;
  readonly joint: readonly number[];
  /** For each block. These lists hold the sources' strengths. */
  readonly individual: readonly (readonly number[])[];
}

type Source = (draws: Draws, run: number) => (Matrix | BlockInput)[];

/** The blocks' own scores are independent draws, and so correlate by chance. */
function study(
  { samples, features, joint, individual }: Design,
  draws: Draws,
  run: number,
): { blocks: Matrix[]; shared: Matrix } {
  const shared = draws.normals(samples, joint.length);
  const blocks = individual.map((own) => {
    const scores = draws
      .normals(samples, joint.length + own.length)
      .map((x, j, k) => (k < joint.length ? shared.get(j, k) : x));
    return planted(draws, noiseFor(run), features, scores, [...joint, ...own]);
  });
  return { blocks, shared };
}

function unrelated(samples: number, ...individual: number[][]): Source {
  return (draws, run) =>
    study({ samples, features: 2000, joint: [], individual }, draws, run).blocks;
}

const tables = new Map<string, Required<Omit<MatrixInput, "shape">>>();

/** Real blocks, each with its samples shuffled. */
function shuffled(...files: string[]): Source {
  return (draws) =>
    files.map((file) => {
      const table = tables.get(file) ?? readTable(join(sharedData, `${file}.tsv.gz`));
      tables.set(file, table);
      return { ...table, sampleIds: draws.shuffled(table.sampleIds) };
    });
}

function readTable(file: string): Required<Omit<MatrixInput, "shape">> {
  const lines = gunzipSync(readFileSync(file)).toString().trimEnd().split("\n");
  const [[, ...sampleIds], ...rows] = lines.map((line) => line.split("\t"));
  const values = rows.map((row) => row.slice(1).map(Number));
  return { values, sampleIds, featureIds: rows.map(([id]) => id) };
}

const THREE = [100, 50, 20];
const UNRELATED: Readonly<Record<string, Source>> = {
  "noise alone": unrelated(60, [], []),
  "30 samples": unrelated(30, THREE, THREE),
  "100 samples": unrelated(100, THREE, strengthsOf(10, 10, 200)),
  "three blocks": unrelated(60, THREE, THREE, THREE),
};
const SHUFFLED: Readonly<Record<string, Source>> = existsSync(sharedData)
  ? {
      smoking: shuffled("smoking/buccal", "smoking/blood"),
      "tcga-breast": shuffled("tcga-breast/train-mrna", "tcga-breast/train-protein"),
      "breast-chr17": shuffled("breast-chr17/mrna", "breast-chr17/dna"),
      nci60: shuffled("nci60/mirna", "nci60/prot"),
    }
  : {};

type Judge = (dataset: Dataset, seed: number) => Promise<Verdicts>;

function casesOf(sources: Readonly<Record<string, Source>>, judge: Judge, runs: number): Case[] {
  return Object.entries(sources).map(([name, source], i) => ({
    name,
    runs,
    quickRuns: i === 2 ? 3 : 1,
    trial: (draws, run) => withBlocks(source(draws, run), (dataset) => judge(dataset, run)),
  }));
}

/** The published ranks are RMT's counts, which a round of the fit is enough to read. */
const PAPERS_JIVE = { rankRule: "paper", maxIterations: 1 } as const;

const nothingJoint: Judge = async (dataset, seed) => {
  const isRight = async (options: object): Promise<boolean> =>
    !(await unlessNoise(jive(dataset, { ...options, seed, ...ONE_THREAD })))?.options.components;
  return [await isRight({}), await isRight(PAPERS_JIVE)];
};

function canonicalPairs(count: number, options: CcaOptions = {}): Judge {
  return async (dataset, seed) => {
    const isRight = async (more: CcaOptions): Promise<boolean> => {
      const { details } = await cca(dataset, { ...options, ...more, seed, ...ONE_THREAD });
      return details.significance?.significant.filter(Boolean).length === count;
    };
    return [await isRight({}), await isRight({ significanceRule: "paper" })];
  };
}

function jiveRanks(name: string, design: Design): Case {
  const ranks = [design.joint, ...design.individual].map(({ length }) => length).join();
  return {
    name,
    runs: 120,
    quickRuns: 2,
    trial(draws, run) {
      const { blocks, shared } = study(design, draws, run);
      return withBlocks(blocks, async (dataset) => {
        const isRight = async (options: object): Promise<boolean> => {
          const fit = await unlessNoise(jive(dataset, { ...options, seed: run, ...ONE_THREAD }));
          const { components, individual = {} } = fit?.options ?? {};
          if (!fit || [components, ...Object.values(individual as object)].join() !== ranks)
            return false;
          const joint = fit.scores.pickColumns(design.joint.map((_, k) => k));
          // Any rotation within the joint space is as good, so the truth is projected on it.
          return recovers(joint.times(joint.transposedTimes(shared)), shared, 0.9);
        };
        return [await isRight({}), await isRight(PAPERS_JIVE)];
      });
    },
  };
}

function sharedSources(name: string, design: Design): Case {
  const judge = canonicalPairs(design.joint.length);
  return casesOf({ [name]: (draws, run) => study(design, draws, run).blocks }, judge, 120)[0];
}

const MEDIUM = { samples: 100, features: 2000 };
const NULLS = [
  ["Unrelated blocks", UNRELATED],
  ["Real blocks, shuffled", SHUFFLED],
] as const;

export const sharing: readonly Scenario[] = [
  ...NULLS.map(([data, sources]) => ({
    method: "jive",
    data,
    answer: "Nothing joint",
    goal: 0.92,
    cases: casesOf(sources, nothingJoint, 120),
  })),
  {
    method: "jive",
    data: "Joint and individual sources",
    answer: "Every rank, and the joint scores at r ≥ 0.9",
    goal: 0.9,
    cases: [
      jiveRanks("40 samples", {
        samples: 40,
        features: 3000,
        joint: [50, 30],
        individual: [THREE, [40]],
      }),
      jiveRanks("none joint", { ...MEDIUM, joint: [], individual: [THREE, THREE] }),
      jiveRanks("none individual", { ...MEDIUM, joint: THREE, individual: [[], []] }),
      jiveRanks("a weak joint one", {
        ...MEDIUM,
        joint: [10],
        individual: [
          [300, 100],
          [300, 200, 100],
        ],
      }),
      jiveRanks("three blocks", { ...MEDIUM, joint: [40, 15], individual: [THREE, [], [30]] }),
    ],
  },
  ...NULLS.map(([data, sources]) => ({
    method: "cca",
    data,
    answer: "None of 5 components significant",
    goal: 0.92,
    cases: casesOf(sources, canonicalPairs(0, { components: 5 }), 120),
  })),
  {
    method: "cca",
    data: "Unrelated blocks, with a penalty",
    answer: "None of 3 components significant",
    goal: 0.92,
    cases: ([0.3, "auto"] as const).flatMap((penalty) =>
      casesOf(
        {
          [`noise alone, ${penalty}`]: (draws, run) =>
            [0, 1].map(() => noiseFor(run).draw(draws, 300, 50)),
          [`own sources, ${penalty}`]: (draws, run) =>
            study({ samples: 50, features: 300, joint: [], individual: [THREE, THREE] }, draws, run)
              .blocks,
        },
        canonicalPairs(0, { components: 3, penalty }),
        120,
      ),
    ),
  },
  {
    method: "cca",
    data: "Joint and individual sources",
    answer: "As many significant as are joint",
    goal: 0.9,
    cases: [
      sharedSources("one joint", { ...MEDIUM, joint: [100], individual: [THREE, THREE] }),
      sharedSources("five joint", {
        ...MEDIUM,
        joint: strengthsOf(5, 60, 200),
        individual: [
          [30, 20],
          [30, 20],
        ],
      }),
      sharedSources("a weak one behind a strong", {
        ...MEDIUM,
        joint: [500, 10],
        individual: [[], []],
      }),
    ],
  },
].filter(({ cases }) => cases.length > 0);
