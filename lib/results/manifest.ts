/* result.json: all of a decomposition but its matrices and IDs. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import * as v from "valibot";
import { InputError } from "../core/errors.js";
import { ifPresent, reading } from "../core/files.js";
import { version } from "../core/package.js";
import { BLOCK_NAME } from "../dataset/open.js";
import { TRANSFORM_NAMES } from "../dataset/options.js";
import { idListPath } from "../formats/id-files.js";
import { ORIENTATIONS } from "../formats/labeled-matrix.js";
import type { Decomposition } from "../methods/decomposition.js";
import { methods } from "../methods/registry.js";
import { NORMALIZATIONS } from "../prepare/normalize.js";

export const FILES = {
  manifest: "result.json",
  scores: "scores.tsv",
  clusters: "clusters.tsv",
  phenotypes: "samples.tsv",
  report: "report.html",
  loadings: "loadings",
  blockScores: "block-scores",
  training: "training",
  effects: "batch-effects",
  depth: "depth-reference",
} as const;

/** Tables that are derived from a fit, and are not read back. */
const TABLES = ["top-features.tsv", "associations.tsv", "enrichment.tsv", "gsea.tsv"] as const;
export type TableName = (typeof TABLES)[number];

const FORMAT = "tensomics-result";
/** Version 2 adds what a reader of version 1 would overlook, and so is written only where a fit has that. */
const FORMAT_VERSION = 2;

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const blockName = v.pipe(v.string(), v.regex(BLOCK_NAME));
const shares = v.array(v.number());

const stamp = v.object({ format: v.literal(FORMAT), formatVersion: count });

export const manifestSchema = v.object({
  ...stamp.entries,
  packageVersion: v.string(),
  method: v.string(),
  componentNames: v.array(v.string()),
  samples: count,
  varianceExplained: shares,
  blocks: v.array(
    v.object({
      name: blockName,
      features: count,
      varianceExplained: shares,
      hasScores: v.boolean(),
      predictor: v.optional(
        v.object({
          normalize: v.picklist(NORMALIZATIONS),
          samples: count,
          offset: v.number(),
          total: v.optional(v.number()),
          positions: v.optional(count),
          hasSquares: v.optional(v.boolean()),
          hasNoise: v.boolean(),
          terms: v.optional(
            v.array(
              v.union([
                v.object({ name: v.string(), levels: v.array(v.string()) }),
                v.object({ name: v.string(), center: v.number(), scale: v.number() }),
              ]),
            ),
          ),
          depth: v.optional(v.object({ features: count, unit: v.number(), typical: v.number() })),
          toScores: v.array(v.array(v.number())),
        }),
      ),
    }),
  ),
  clustering: v.optional(
    v.object({
      labels: v.array(count),
      centers: v.array(shares),
      discriminants: v.optional(v.array(shares)),
    }),
  ),
  stability: v.optional(
    v.object({
      resample: v.picklist(["features", "samples"]),
      scores: shares,
      agreements: v.array(shares),
    }),
  ),
  phenotypes: v.array(
    v.object({
      name: v.string(),
      kind: v.picklist(["number", "category"]),
      fault: v.optional(v.string()),
      repeats: v.optional(v.array(v.array(count))),
    }),
  ),
  tables: v.array(v.picklist(TABLES)),
  checksums: v.record(v.string(), count),
  options: v.record(v.string(), v.unknown()),
  inputs: v.array(
    v.object({
      name: blockName,
      file: v.nullable(v.string()),
      format: v.string(),
      orientation: v.picklist(ORIENTATIONS),
      ignoredColumns: v.array(v.string()),
      choices: v.partial(
        v.object({ measure: v.string(), detectionP: v.number(), layer: v.string() }),
      ),
      transform: v.picklist(TRANSFORM_NAMES),
      features: count,
      samples: count,
      deselectedFeatures: count,
      deselectedSamples: count,
      unmatchedSamples: v.array(v.string()),
      unmatchedFeatures: count,
      droppedFeatures: count,
      imputedValues: count,
      adjustedFor: v.optional(v.array(v.string())),
      protected: v.optional(v.array(v.string())),
    }),
  ),
  convergence: v.object({ converged: v.boolean(), iterations: count }),
  warnings: v.array(
    v.object({ code: v.string(), message: v.string(), remedy: v.optional(v.string()) }),
  ),
  details: v.unknown(),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;

export function manifestOf(fit: Decomposition, files: readonly string[] = []): Manifest {
  const isOfVersion1 = fit.inputs.every(
    ({ adjustedFor, transform }) =>
      !adjustedFor && ["none", "m-values", "log1p"].includes(transform),
  );
  return v.parse(manifestSchema, {
    ...fit,
    checksums: {},
    tables: TABLES.filter((name) => files.includes(name)),
    format: FORMAT,
    formatVersion: isOfVersion1 ? 1 : FORMAT_VERSION,
    packageVersion: version,
    samples: fit.sampleIds.length,
    blocks: Object.entries(fit.blocks).map(
      ([name, { loadings, varianceExplained, scores, predictor }]) => ({
        name,
        hasScores: scores !== undefined,
        predictor: predictor && {
          ...predictor,
          hasSquares: predictor.squares !== undefined,
          hasNoise: predictor.noise !== undefined,
          ...(predictor.adjustment && { terms: predictor.adjustment.terms }),
          ...(predictor.depthReference && {
            depth: {
              ...predictor.depthReference,
              features: predictor.depthReference.counts.length,
            },
          }),
        },
        features: loadings.rows,
        varianceExplained,
      }),
    ),
  });
}

export function blockFiles(
  folder: string,
  block: string,
): Record<"loadings" | "features" | "scores" | "training" | "effects" | "depth", string> {
  const loadings = join(folder, FILES.loadings, `${block}.npy`);
  return {
    loadings,
    features: idListPath(loadings, "feature"),
    scores: join(folder, FILES.blockScores, `${block}.tsv`),
    training: join(folder, FILES.training, `${block}.npy`),
    effects: join(folder, FILES.effects, `${block}.npy`),
    depth: join(folder, FILES.depth, `${block}.npy`),
  };
}

/** The paths, within its folder, of the files that a result is read back from. */
export function storedFiles({
  blocks,
  phenotypes,
}: Pick<Manifest, "blocks" | "phenotypes">): string[] {
  const ofBlocks = blocks.flatMap(({ name, hasScores, predictor }) => {
    const { loadings, features, scores, training, effects, depth } = blockFiles("", name);
    const ofDepth = predictor?.depth ? [depth, idListPath(depth, "feature")] : [];
    return [
      loadings,
      features,
      hasScores && scores,
      predictor && training,
      predictor?.terms && effects,
      ...ofDepth,
    ];
  });
  return [FILES.scores, phenotypes.length > 0 && FILES.phenotypes, ...ofBlocks].filter(
    (file) => typeof file === "string",
  );
}

export function damaged(file: string, problem: string): InputError {
  return new InputError("BAD_RESULT", problem, "Restore the folder, or run the fit again.", {
    file,
  });
}

/** Of its content, so that its spacing does not matter. */
export function ownChecksum(manifest: object): number {
  return crc32(JSON.stringify({ ...manifest, checksums: undefined }));
}

export async function readManifest(folder: string, { isVerified = false } = {}): Promise<Manifest> {
  const file = join(folder, FILES.manifest);
  const text = await reading(file, () => ifPresent(readFile(file, "utf8")));
  const json = v.safeParse(v.pipe(v.string(), v.parseJson()), text).output;
  if (!v.is(stamp, json)) {
    const problem = `It has no readable ${FILES.manifest} of a fit by tensomics.`;
    throw new InputError(
      "BAD_RESULT",
      problem,
      "Give the folder that a method such as tica wrote.",
      { file: folder },
    );
  }
  if (json.formatVersion > FORMAT_VERSION) {
    const problem = `It is in format ${json.formatVersion}, and this version reads ${FORMAT_VERSION}.`;
    throw new InputError("BAD_RESULT", problem, "Upgrade tensomics.", { file });
  }
  const manifest = v.safeParse(manifestSchema, json);
  const wrong = manifest.success ? misfitIn(manifest.output) : v.getDotPath(manifest.issues[0]);
  if (!manifest.success || wrong) throw damaged(file, `Its field ${wrong} is absent or wrong.`);
  if (isVerified && manifest.output.checksums[FILES.manifest] !== ownChecksum(json))
    throw damaged(file, "It has been changed since it was saved.");
  return manifest.output;
}

/** The first field that does not suit the others. */
function misfitIn({
  method,
  details,
  componentNames,
  varianceExplained,
  blocks,
  clustering,
  samples,
  phenotypes,
}: Manifest): string | undefined {
  if (!Object.hasOwn(methods, method)) return "method";
  const [issue] = v.safeParse(methods[method].details, details).issues ?? [];
  if (issue) return ["details", v.getDotPath(issue)].filter(Boolean).join(".");
  const isPerComponent = (list: readonly unknown[]): boolean =>
    list.length === componentNames.length;
  const suits = {
    varianceExplained: isPerComponent(varianceExplained),
    blocks:
      blocks.length > 0 &&
      blocks.every(({ varianceExplained, predictor }) =>
        [
          varianceExplained,
          ...(predictor ? [predictor.toScores, ...predictor.toScores] : []),
        ].every(isPerComponent),
      ),
    phenotypes: phenotypes.every(({ repeats = [] }) => repeats.flat().every((j) => j < samples)),
    clustering:
      !clustering ||
      (clustering.labels.length === samples &&
        clustering.centers.every(isPerComponent) &&
        (clustering.discriminants ?? []).every((own) => isPerComponent(own.slice(1)))),
  };
  return Object.entries(suits).find(([, isRight]) => !isRight)?.[0];
}
