/* The analyses that a saved result and its report rest on. */

import { codeOf, InputError, type Warning, withoutFolder } from "../core/errors.js";
import { chosen, resolveOptions } from "../core/options.js";
import { optionName } from "../core/words.js";
import type { Dataset } from "../dataset/dataset.js";
import type { Variable } from "../dataset/sheet/variables.js";
import { withoutIdentifiers } from "../formats/sheet/columns.js";
import type { Associations } from "../interpret/associations.js";
import { associationsOf, designFor } from "../interpret/associations.js";
import { type ChromosomeEnrichment, chromosomesOf } from "../interpret/chromosomes.js";
import {
  type ComponentLoadings,
  FitContext,
  type FitInput,
  type Table,
} from "../interpret/context.js";
import { type Design, designOf } from "../interpret/design/design.js";
import { type Enrichment, enrichmentOf } from "../interpret/enrichment.js";
import type { SetEnrichment } from "../interpret/gsea.js";
import { gseaOf } from "../interpret/gsea.js";
import { gseaOptions } from "../interpret/options.js";
import { loadSets } from "../interpret/sets.js";
import type { Tests } from "../interpret/significance.js";
import type { CommentarySettings } from "./options.js";

export interface Evidence {
  readonly context: FitContext;
  readonly settings: CommentarySettings;
  readonly profiles: readonly ComponentLoadings[];
  readonly design?: Design;
  readonly associations?: Associations;
  readonly enrichment?: Tests<Enrichment>;
  readonly gsea?: Tests<SetEnrichment>;
  readonly chromosomes?: Table<ChromosomeEnrichment>;
  readonly warnings: readonly Warning[];
}

/**
 * With `isForgiving`, sets or a manifest that have no feature of the fit give a warning. That is for a
 * fit which has yet to be saved, and must not be lost over them.
 */
export async function gatherEvidence(
  fit: FitInput,
  settings: CommentarySettings,
  isForgiving: boolean,
): Promise<Evidence> {
  const { samples, sets, top, testRule } = settings;
  assertCoherent(settings);
  const refusals: Warning[] = [];
  const attempt = <Result>(step: Promise<Result>): Promise<Result | undefined> =>
    step.catch((error: unknown) => {
      if (!isForgiving || codeOf(error) !== "NO_COMMON_FEATURES") throw error;
      const { message, place } = error as InputError;
      refusals.push(withoutFolder({ code: "ANALYSIS_SKIPPED", message }, place.file));
      return undefined;
    });
  const context =
    (await attempt(FitContext.open(fit, settings))) ??
    (await FitContext.open(fit, { ...settings, manifest: undefined }));
  const profiles = await context.profiles(1);
  const found: { -readonly [Name in keyof Evidence]?: Evidence[Name] } = {};

  found.design = await designFor(context, settings);
  if (samples ?? context.fit.phenotypes[0])
    found.associations = await associationsOf(context, found.design);
  assertColors(found.design, settings);
  if (sets) {
    const loaded = await loadSets(sets, context.run);
    found.enrichment = await attempt(enrichmentOf(context, loaded, { top, testRule }));
    if (found.enrichment && settings.gsea) {
      found.gsea = await attempt(
        gseaOf(context, loaded, resolveOptions(gseaOptions, { testRule })),
      );
    }
  }
  if (context.blocks.some(({ loci }) => loci?.chromosomes().length)) {
    found.chromosomes = await chromosomesOf(context, { top, testRule });
  }
  const all = [context, found.associations, found.enrichment, found.gsea].flatMap(
    (own) => own?.warnings ?? [],
  );
  return { ...found, context, settings, profiles, warnings: [...new Set(all), ...refusals] };
}

export function assertCoherent({ sets, gsea }: Partial<CommentarySettings>): void {
  if (sets || !gsea) return;
  throw new InputError(
    "INVALID_OPTION",
    `${optionName("gsea")} needs sets.`,
    `Give ${optionName("sets")}.`,
  );
}

/** Refuses, before there is a fit, options that name what the sheet does not have. */
export function assertSuitsSheet(
  { phenotypes, sampleIds }: Dataset,
  settings: CommentarySettings,
  file: string | undefined,
): void {
  assertColors(designOf(phenotypes.map(withoutIdentifiers), sampleIds, settings, file), settings);
}

/** Those that a figure can show. */
export function variablesOf(design: Design | undefined): Variable[] {
  return design ? [...design.phenotypes, ...design.covariates, ...design.others] : [];
}

function assertColors(design: Design | undefined, { color }: CommentarySettings): void {
  const names = variablesOf(design).map(({ name }) => name);
  if (color) chosen("color", [color], names, "phenotype that was tested");
}
