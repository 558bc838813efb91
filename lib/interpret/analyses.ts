/* What a fit means: each analysis takes a fit or its folder, and refits nothing. */

import type * as v from "valibot";
import { type OptionSchema, resolveOptions } from "../core/options.js";
import type { Associations } from "./associations.js";
import { associationsOf, designFor } from "./associations.js";
import { type ChromosomeEnrichment, chromosomesOf } from "./chromosomes.js";
import type { Clusters } from "./clusters.js";
import { clustersOf } from "./clusters.js";
import { FitContext, type FitInput, required, type Table } from "./context.js";
import { type Enrichment, enrichmentOf } from "./enrichment.js";
import type { CommonDriver, Drivers, Kurtosis, RankedFeature } from "./features.js";
import { commonDriversOf, driversOf, kurtosesOf, topFeaturesOf } from "./features.js";
import type { SetEnrichment } from "./gsea.js";
import { gseaOf } from "./gsea.js";
import * as schemas from "./options.js";
import { loadSets } from "./sets.js";
import type { Tests } from "./significance.js";
import type { Specificity } from "./specificity.js";
import { specificityOf } from "./specificity.js";

async function open<Schema extends OptionSchema>(
  fit: FitInput,
  schema: Schema,
  options: unknown,
): Promise<[FitContext, v.InferOutput<Schema>]> {
  const settings = resolveOptions(schema, options);
  return [await FitContext.open(fit, settings), settings];
}

/** Tests each component's scores against each column of the sample sheet. */
export async function associate(
  fit: FitInput,
  options: schemas.AssociateOptions = {},
): Promise<Associations> {
  const [context, settings] = await open(fit, schemas.associateOptions, options);
  required(
    "samples",
    settings.samples ?? context.fit.phenotypes[0],
    "a sample sheet, and the fit had none",
  );
  return associationsOf(context, await designFor(context, settings));
}

/** The excess kurtosis of each component's loadings in each block. */
export async function kurtosis(
  fit: FitInput,
  options: schemas.KurtosisOptions = {},
): Promise<Table<Kurtosis>> {
  const [context] = await open(fit, schemas.kurtosisOptions, options);
  return kurtosesOf(context);
}

/** The features of largest loading, for each component in each block. None has a loading of 0. */
export async function topFeatures(
  fit: FitInput,
  options: schemas.TopFeaturesOptions = {},
): Promise<Table<RankedFeature>> {
  return topFeaturesOf(...(await open(fit, schemas.topFeaturesOptions, options)));
}

/** The features that must go, largest first, before the rest of a component looks normal. */
export async function drivers(
  fit: FitInput,
  options: schemas.DriversOptions = {},
): Promise<Drivers> {
  return driversOf(...(await open(fit, schemas.driversOptions, options)));
}

/** The drivers that a component has in two blocks at once, for each pair of blocks. */
export async function commonDrivers(
  fit: FitInput,
  options: schemas.DriversOptions = {},
): Promise<Table<CommonDriver>> {
  return commonDriversOf(...(await open(fit, schemas.driversOptions, options)));
}

/** Fisher's test of each component's leading features, or their genes, against each set. */
export async function enrich(
  fit: FitInput,
  options: schemas.EnrichOptions,
): Promise<Tests<Enrichment>> {
  const [context, settings] = await open(fit, schemas.enrichOptions, options);
  const sets = await loadSets(settings.sets, context.run);
  return enrichmentOf(context, sets, settings);
}

/** The binomial test of each component's leading features against each chromosome. */
export async function enrichChromosomes(
  fit: FitInput,
  options: schemas.ChromosomeOptions,
): Promise<Tests<ChromosomeEnrichment>> {
  return chromosomesOf(...(await open(fit, schemas.chromosomeOptions, options)));
}

/** Preranked GSEA of each component's loadings. */
export async function gsea(
  fit: FitInput,
  options: schemas.GseaOptions,
): Promise<Tests<SetEnrichment>> {
  const [context, settings] = await open(fit, schemas.gseaOptions, options);
  const sets = await loadSets(settings.sets, context.run);
  return gseaOf(context, sets, settings);
}

/** Classes each component's leading features as independent of the block, or specific to some. */
export async function specificity(
  fit: FitInput,
  options: schemas.SpecificityOptions = {},
): Promise<Table<Specificity>> {
  const [context, { sets, top }] = await open(fit, schemas.specificityOptions, options);
  const loaded = sets ? await loadSets(sets, context.run) : undefined;
  return specificityOf(context, loaded, top);
}

/** Hierarchical clusters, or k-means, of the scores. */
export async function cluster(
  fit: FitInput,
  options: schemas.ClusterOptions = {},
): Promise<Clusters> {
  return clustersOf(...(await open(fit, schemas.clusterOptions, options)));
}
