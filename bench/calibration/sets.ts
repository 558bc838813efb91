/* Whether enrichment, GSEA and the test of chromosomes claim a finding, for sets that only lean towards what leads anyway. */

import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type Dataset,
  type Decomposition,
  enrich,
  enrichChromosomes,
  gsea,
  Matrix,
  mcia,
  openDataset,
  type ProbeManifest,
  readProbeManifest,
  tica,
} from "tensomics";
import { sharedData } from "../inputs.js";
import type { Draws } from "./draws.js";
import { type Case, ONE_THREAD, type Scenario, testRows, withBlocks } from "./scenario.js";

const [SAMPLES, SOURCES, CHROMOSOMES] = [40, 3, 12];
const NORMALIZATIONS = ["none", "center", "standardize", "colprofile"] as const;

type Analysis = "enrich" | "gsea" | "chromosomes";

interface Study {
  readonly fit: Decomposition;
  readonly manifest?: ProbeManifest;
  /** What a set may name, and how likely each is to be drawn. */
  readonly names: readonly string[];
  readonly weights: readonly number[];
  /** Those of them that the first source drives. */
  readonly driven: readonly string[];
}

interface Genome {
  readonly genes: number;
  /** Whether a gene has from 1 to 150 probes, which move together, or is one feature. */
  readonly hasProbes: boolean;
  /** Of the log of the genes' deviations. */
  readonly spread: number;
  readonly weightOf: (probes: number, variance: number) => number;
  /** The share of the first source's genes that are on chromosome 1. */
  readonly gathered?: number;
}

/** Each source drives a twenty-fifth of the genes, and touches the rest a little. */
async function synthetic(draws: Draws, run: number, genome: Genome): Promise<Study> {
  const { genes, hasProbes, spread, weightOf, gathered = 0 } = genome;
  const counts = draws.list(genes, () =>
    hasProbes ? Math.min(150, Math.ceil(Math.exp(1 + 0.9 * draws.normal()))) : 1,
  );
  const owners = counts.flatMap((count, g) => Array<number>(count).fill(g));
  const deviations = draws.list(genes, () => Math.exp(spread * draws.normal()));
  const chromosomeOf = (g: number): number => 1 + Math.floor((CHROMOSOMES * g) / genes);
  const chanceOf = (g: number, k: number): number =>
    0.04 * (k > 0 ? 1 : 1 - gathered + gathered * CHROMOSOMES * +(chromosomeOf(g) === 1));
  const effects = Matrix.build(genes, SOURCES, (g, k) =>
    draws.uniform() < chanceOf(g, k) ? 1.2 + draws.uniform() : 0.15 * draws.normal(),
  );
  const signal = effects
    .times(draws.normals(SOURCES, SAMPLES).scaleRows([1.2, 0.8, 0.55]))
    .plus(draws.normals(genes, SAMPLES), 0.7);
  const block = Matrix.build(owners.length, SAMPLES, (i, j) => {
    const g = owners[i];
    return deviations[g] * (12 + signal.get(g, j) + 0.7 * draws.normal());
  });

  const featureIds = owners.map((_, i) => `cg${i}`);
  const input = { values: block.data, shape: [block.rows, SAMPLES] as const, featureIds };
  const fit = await withBlocks([input], (dataset) => fitted(dataset, run, SOURCES + 1));
  const means = block.times(Matrix.build(SAMPLES, 1, () => 1 / SAMPLES)).data;
  const variances = draws.list(genes, () => 0);
  for (const [i, squares] of block.rowProducts(block).entries())
    variances[owners[i]] += (squares / SAMPLES - means[i] ** 2) / counts[owners[i]];
  const names = hasProbes ? counts.map((_, g) => `G${g}`) : featureIds;
  const lines = owners.map((g, i) => `cg${i}\t${chromosomeOf(g)}\t${50_000 * g + i + 1}\tG${g}\n`);
  return {
    fit,
    manifest: hasProbes
      ? await manifestOf(`id\tchr\tposition\tgene\n${lines.join("")}`)
      : undefined,
    names,
    weights: counts.map((count, g) => weightOf(count, variances[g])),
    driven: names.filter((_, g) => effects.get(g, 0) > 1),
  };
}

/** The normalisations, one after another over the runs. */
function fitted(dataset: Dataset, run: number, components?: number): Promise<Decomposition> {
  const normalize = NORMALIZATIONS[run % NORMALIZATIONS.length];
  return normalize === "colprofile"
    ? mcia(dataset, { normalize, components, ...ONE_THREAD })
    : tica(dataset, { normalize, components, ...ONE_THREAD });
}

async function manifestOf(text: string): Promise<ProbeManifest> {
  const folder = mkdtempSync(join(tmpdir(), "tensomics-calibration-"));
  writeFileSync(join(folder, "manifest.tsv"), text);
  return readProbeManifest(join(folder, "manifest.tsv")).finally(() =>
    rmSync(folder, { recursive: true }),
  );
}

const realStudies = new Map<number, Promise<Study>>();

/** Whole blood, as real as the sets are random. */
function blood(run: number): Promise<Study> {
  const turn = run % NORMALIZATIONS.length;
  const load = async (): Promise<Study> => {
    const manifest = await readProbeManifest(join(sharedData, "ra-blood/manifest.tsv.gz"));
    const dataset = await openDataset(
      { blood: join(sharedData, "ra-blood/betas.tsv.gz") },
      ONE_THREAD,
    );
    const fit = await fitted(dataset, turn).finally(() => dataset.close());
    const names = [...new Set(manifest.featureIds.flatMap((_, i) => manifest.at(i).genes))];
    return { fit, manifest, names, weights: names.map(() => 1), driven: [] };
  };
  return realStudies.get(turn) ?? (realStudies.set(turn, load()).get(turn) as Promise<Study>);
}

/** Without replacement (Efraimidis and Spirakis 2006). */
function drawn(draws: Draws, { names, weights }: Study, count: number): string[] {
  const keyed = names.map((name, i) => ({ name, key: -Math.log(draws.uniform()) / weights[i] }));
  return keyed
    .sort((a, b) => a.key - b.key)
    .slice(0, count)
    .map(({ name }) => name);
}

/** `planted` of the first set's 40 members are driven. */
function caseOf(
  name: string,
  analysis: Analysis,
  studyOf: (draws: Draws, run: number) => Promise<Study>,
  planted: number,
  runs: number,
): Case {
  return {
    name,
    runs,
    quickRuns: 4,
    async trial(draws, run) {
      const study = await studyOf(draws, run);
      const { fit, manifest, driven } = study;
      const sets = draws.list(analysis === "gsea" ? 12 : 50).map((_, s) => ({
        name: `${s + 1}`,
        members:
          s > 0
            ? drawn(draws, study, [20, 40, 80, 160][s % 4])
            : [...draws.shuffled(driven).slice(0, planted), ...drawn(draws, study, 40 - planted)],
      }));
      const isRight = async (testRule: "design" | "paper"): Promise<boolean> => {
        const common = { manifest, testRule, maxQ: 0.05, ...ONE_THREAD };
        const found =
          analysis === "chromosomes"
            ? (await enrichChromosomes(fit, common)).rows.map(({ chromosome }) => chromosome)
            : (analysis === "enrich"
                ? await enrich(fit, { sets, ...common })
                : await gsea(fit, {
                    sets,
                    permutations: 1000,
                    seed: run,
                    only: [1, 2, 3, 4],
                    ...common,
                  })
              ).rows.map(({ set }) => set);
        return planted > 0 ? found.includes("1") : found.length === 0;
      };
      return [await isRight("design"), await isRight("paper")];
    },
  };
}

const EVEN: Genome = { genes: 1500, hasProbes: false, spread: 0, weightOf: () => 1 };
const PROBES: Genome = { ...EVEN, genes: 1200, hasProbes: true, spread: 0.3 };

function rows(
  analysis: Analysis,
  data: string,
  genomes: Record<string, Genome>,
  planted: number,
): Scenario[] {
  return testRows(analysis, data, (isPlanted, runs) =>
    Object.entries(genomes).map(([name, genome], _, all) => {
      const own = { ...genome, gathered: isPlanted && analysis === "chromosomes" ? 0.5 : 0 };
      const studyOf = (draws: Draws, run: number): Promise<Study> => synthetic(draws, run, own);
      return caseOf(name, analysis, studyOf, isPlanted ? planted : 0, Math.ceil(runs / all.length));
    }),
  );
}

const byVariance = (_: number, variance: number): number => variance;

export const sets: readonly Scenario[] = [
  ...(["enrich", "gsea"] as const).flatMap((analysis): Scenario[] => [
    ...rows(analysis, "Random gene sets", { probes: PROBES }, 20),
    ...rows(
      analysis,
      "Sets drawn towards genes with many probes",
      { probes: { ...PROBES, weightOf: (probes) => probes } },
      20,
    ),
    ...rows(
      analysis,
      "Sets drawn towards variable features",
      {
        features: { ...EVEN, spread: 0.7, weightOf: byVariance },
        genes: { ...PROBES, spread: 0.7, weightOf: byVariance },
      },
      24,
    ),
    {
      method: analysis,
      data: "Clean, independent features",
      answer: "A weak planted effect",
      goal: 0.9,
      isRelative: true,
      cases: [
        caseOf(
          "features",
          analysis,
          (draws, run) => synthetic(draws, run, EVEN),
          analysis === "enrich" ? 10 : 8,
          400,
        ),
      ],
    },
    ...(existsSync(sharedData)
      ? testRows(analysis, "Random gene sets, on real blood", (_, runs) => [
          caseOf("ra-blood", analysis, (_draws, run) => blood(run), 0, runs),
        ]).slice(0, 1)
      : []),
  ]),
  ...rows("chromosomes", "Neighbouring probes that move together", { probes: PROBES }, 1),
];
