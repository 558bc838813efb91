import type { RunOptions } from "../core/run.js";
import { decreasingOrder, range } from "../core/vector.js";
import { openDataset } from "../dataset/open.js";
import type { MatrixInput } from "../formats/memory.js";
import { topFeatures } from "../interpret/analyses.js";
import { Matrix } from "../linalg/matrix.js";
import type { Decomposition } from "../methods/decomposition.js";
import { tica } from "../methods/tensor/tica.js";
import { correlation } from "../stats/correlation.js";
import { type Random, seededRandom } from "../stats/random.js";

export const STUDY = { probes: 20_000, people: 120, exposedProbes: 60 } as const;

/** How strongly the exposure moves its probes in each tissue. */
const EXPOSURE_EFFECT = { buccal: 0.04, blood: 0.025 };
/** The shares of probes that other sources move, as cell types, batches and age do. */
const CONFOUNDER_REACH = [0.3, 0.2, 0.1, 0.05, 0.03];
const CONFOUNDER_EFFECT = 0.015;
const NOISE = 0.02;

interface Cohort {
  readonly blocks: Record<string, MatrixInput>;
  /** Of each person. */
  readonly exposure: Float64Array;
  readonly exposedProbes: ReadonlySet<string>;
}

interface Detection {
  /** The component whose scores follow the exposure most closely. */
  readonly component: string;
  /** Absolute. */
  readonly correlation: number;
  /** By tissue: how many of the planted probes are among that many of its leading features. */
  readonly recovered: Readonly<Record<string, number>>;
}

/** Runs tensor ICA on a synthetic study, and looks for the exposure that was planted in it. */
export async function demo(
  seed: number,
  controls: RunOptions,
): Promise<{ fit: Decomposition; finding: Detection }> {
  const { blocks, exposure, exposedProbes } = simulateCohort(seededRandom(seed));
  const dataset = await openDataset(blocks, controls);
  const fit = await tica(dataset, { seed, ...controls });
  dataset.close();

  const correlations = fit.componentNames.map((_, k) =>
    Math.abs(correlation(fit.scores.column(k), exposure)),
  );
  const [best] = decreasingOrder(correlations);
  const only = [fit.componentNames[best]];
  const { rows } = await topFeatures(fit, { top: exposedProbes.size, only, ...controls });
  const planted = rows.filter(({ feature }) => exposedProbes.has(feature));
  const recovered = Object.keys(fit.blocks).map((tissue) => [
    tissue,
    planted.filter(({ block }) => block === tissue).length,
  ]);
  const finding = {
    component: fit.componentNames[best],
    correlation: correlations[best],
    recovered: Object.fromEntries(recovered),
  };
  const exposures = {
    name: "exposure",
    kind: "number" as const,
    values: Array.from(exposure, (dose) => dose.toFixed(3)),
  };
  return { fit: { ...fit, phenotypes: [exposures] }, finding };
}

/** Methylation-like values in two tissues, where a weak exposure hides among stronger sources. */
function simulateCohort({ uniform, normal }: Random): Cohort {
  const { probes, people, exposedProbes } = STUDY;
  const featureIds = range(probes).map((i) => `probe${i + 1}`);
  const sampleIds = range(people).map((j) => `person${j + 1}`);
  const exposed = new Set<number>();
  while (exposed.size < exposedProbes) exposed.add(Math.floor(uniform() * probes));

  const levels = range(probes).map(() => (uniform() < 0.5 ? 0.2 : 0.8) + 0.04 * normal());
  // The exposure is source 0. About a third of the people have any.
  const sources = Matrix.build(1 + CONFOUNDER_REACH.length, people, (source) =>
    source > 0 ? normal() : Math.max(0, 3 * uniform() - 2) * 3,
  );
  const blocks = Object.entries(EXPOSURE_EFFECT).map(([tissue, strength]) => {
    const effects = Matrix.build(probes, sources.rows, (i, source) => {
      if (source === 0) return exposed.has(i) ? -strength : 0;
      return uniform() < CONFOUNDER_REACH[source - 1] ? CONFOUNDER_EFFECT * normal() : 0;
    });
    const { data } = effects.times(sources).map((shift, i) => levels[i] + shift + NOISE * normal());
    return [tissue, { values: data, featureIds, sampleIds }];
  });
  return {
    blocks: Object.fromEntries(blocks),
    exposure: sources.row(0),
    exposedProbes: new Set(Array.from(exposed, (i) => featureIds[i])),
  };
}
