/* Fits a design to a block: y = covariates + hidden variables + β·x + noise, for each tested x. */

import { InputError, type Warning, warningOf } from "../core/errors.js";
import { valueFor } from "../core/options.js";
import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { counted, optionName, quoted } from "../core/words.js";
import { type Block, narrowed, viewOfBlock } from "../dataset/dataset.js";
import type { Variable } from "../dataset/sheet/variables.js";
import { Matrix } from "../linalg/matrix.js";
import type { Storage } from "../native/addon.js";
import { DataMatrix } from "../prepare/data-matrix.js";
import { assertFinite } from "../prepare/fill.js";
import type { SelectedBlock } from "../prepare/select.js";
import { standardized } from "../stats/descriptive.js";
import { contrastsOf } from "./contrasts.js";
import { type Design, predictorMatrix } from "./design.js";
import { hiddenVariables } from "./hidden.js";
import type { EwasSettings } from "./options.js";
import { holdsBetas } from "./pilot.js";
import { type Scores, scoresOf } from "./scores.js";
import type { Evidence } from "./statistics.js";
import { type Stratum, strataOf } from "./strata.js";

/** Beside a larger one, a stratum with fewer degrees of freedom adds more doubt than evidence. */
const LEAST_FREEDOM = 3;

/** One tested column in one block. */
export interface Model {
  readonly block: SelectedBlock;
  readonly design: Design;
  readonly tested: Variable;
  /** Those in which it varies. Their bases hold the hidden variables. */
  readonly strata: readonly Stratum[];
  /** Samples × variables. */
  readonly hidden: Matrix;
  /** The share of the features that would be significant without them. */
  readonly responding: number;
  readonly evidence: Evidence;
  readonly warnings: readonly Warning[];
}

export async function modelsOf(
  block: SelectedBlock,
  design: Design,
  settings: EwasSettings,
  hold: (storage: Storage) => void,
  run: Run,
): Promise<Model[]> {
  const { source, featureIds } = block;
  const { samples, sampleIds } = design;
  const x = new DataMatrix(viewOfBlock(narrowed(source, "sample", samples)));
  const hasTrend = settings.trend ?? !["none", "m-values"].includes(source.transform ?? "none");
  const moments = hasTrend || design.related ? await x.moments(run.quiet()) : undefined;
  if (moments) await assertFinite({ ...block, x }, moments, sampleIds, run.quiet());

  const all = await strataOf(
    source,
    design,
    moments?.missing.some(Boolean) ?? false,
    hold,
    run.quiet(),
  );
  const predictors = design.tested.map((tested) => predictorMatrix([tested], samples.length));
  const telling = design.tested.map((tested, k) =>
    tellingStrata(all, tested, predictors[k], source),
  );
  const wanted = valueFor(settings.surrogates, source.name) ?? "auto";
  const pass = async (
    stratum: Stratum,
    members: readonly number[],
    part: Run,
  ): Promise<Scores[]> => {
    const scores = await scoresOf(
      stratum,
      members.map((k) => stratum.ofSamples(predictors[k])),
      part,
    );
    if (!moments) await assertFinite({ ...block, x }, scores[0].fit, sampleIds, run.quiet());
    return scores;
  };

  const fitted = design.tested.map(
    (): { stratum: Stratum; scores: Scores; hidden: Matrix }[] => [],
  );
  const pervasive = new Set<number>();
  const responding = fitted.map(() => 0);
  for (const stratum of all) {
    // The columns that have no hidden variables share one pass.
    const plain: number[] = [];
    const members = range(fitted.length).filter((k) => telling[k].includes(stratum));
    for (const k of members) {
      const { name } = design.tested[k];
      const own = stratum.ofSamples(predictors[k]);
      const found =
        wanted === 0
          ? undefined
          : await hiddenVariables(
              stratum,
              featureIds,
              own,
              wanted,
              run.stage(`hidden variables of ${name}`),
            );
      if (found?.isPervasive) pervasive.add(k);
      responding[k] = Math.max(responding[k], found?.responding ?? 0);
      if (!found?.variables.columns) {
        plain.push(k);
        continue;
      }
      const adjusted = { ...stratum, basis: stratum.basis.with(found.variables) };
      const [scores] = await pass(adjusted, [k], run.stage(`testing ${name} in ${source.name}`));
      fitted[k].push({ stratum: adjusted, scores, hidden: stratum.toSamples(found.variables) });
    }
    const scores =
      plain.length > 0 ? await pass(stratum, plain, run.stage(`testing ${source.name}`)) : [];
    for (const [at, k] of plain.entries())
      fitted[k].push({ stratum, scores: scores[at], hidden: new Matrix(samples.length, 0) });
  }

  const n = (moments ?? fitted[0][0].scores.fit).missing.slice();
  for (let i = 0; i < n.length; i++) n[i] = samples.length - n[i];
  const shared = {
    n,
    levels: hasTrend ? moments?.means : undefined,
    isOnBetaScale: source.transform === "none" && (await holdsBetas(x, run.quiet())),
  };
  return design.tested.map((tested, k) => ({
    block,
    design,
    tested,
    strata: fitted[k].map(({ stratum }) => stratum),
    hidden: standardized(Matrix.fromBlocks([fitted[k].map(({ hidden }) => hidden)])),
    responding: responding[k],
    evidence: {
      ...shared,
      scores: fitted[k].map(({ scores }) => scores),
      contrasts: contrastsOf(tested, settings),
    },
    warnings: pervasive.has(k) ? [pervasiveEffect(tested, source)] : [],
  }));
}

/** Of the tested column, over the units of one stratum. */
export function predictorsIn(stratum: Stratum, { tested }: Model): Matrix {
  return stratum.ofSamples(predictorMatrix([tested], tested.values.length));
}

/** Those in which the column varies, and which have room for a variance. */
function tellingStrata(
  strata: readonly Stratum[],
  { name }: Variable,
  predictors: Matrix,
  { place }: Block,
): Stratum[] {
  const freedoms = strata.map(({ x, basis, ofSamples }) => {
    const rank = basis.beyond(ofSamples(predictors)).rows;
    return rank > 0 ? x.columns - 1 - basis.directions.rows - rank : 0;
  });
  const least = Math.max(1, Math.min(LEAST_FREEDOM, Math.max(...freedoms)));
  const telling = strata.filter((_, s) => freedoms[s] >= least);
  if (telling.length > 0) return telling;
  throw new InputError(
    "TOO_FEW_SAMPLES",
    `The samples come from ${counted(strata[0].x.columns, "subject")}, which is too few to test ${quoted(name)} beside the covariates.`,
    `Use fewer covariates. If the samples are in fact independent, set ${optionName("related")} to "none".`,
    place,
  );
}

function pervasiveEffect(tested: Variable, { name }: Block): Warning {
  return warningOf(
    "PERVASIVE_EFFECT",
    `${quoted(tested.name)} goes with most features of ${quoted(name)}, as tumour against normal does. Hidden variables would explain that effect away, so none were used.`,
    `If a batch or the cell composition may be the cause, give it in ${optionName("covariates")}.`,
  );
}
