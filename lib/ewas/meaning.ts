/* What one test's hits and hidden variables go with: regions, gene sets, and the sample sheet. */

import type { Run } from "../core/run.js";
import { range } from "../core/vector.js";
import { associationsOf } from "../interpret/associations.js";
import type { BlockFeatures } from "../interpret/block-loadings.js";
import { designOf } from "../interpret/design/design.js";
import { type Enrichment, overlapsOf } from "../interpret/enrichment.js";
import type { Association } from "../interpret/outcomes.js";
import { withQValues } from "../interpret/significance.js";
import type { Universe } from "../interpret/universe.js";
import { strataBySize } from "../interpret/variability.js";
import type { Model } from "./model.js";
import type { EwasSettings } from "./options.js";
import { type FeatureTests, strongest } from "./statistics.js";

export function hiddenNames(count: number): string[] {
  return range(count).map((k) => `Hidden${k + 1}`);
}

/** By the tests that a fit's components get. */
export async function hiddenAssociations(
  { hidden, design }: Model,
  { categorical, numeric, missingCodes, related }: EwasSettings,
  run: Run,
): Promise<readonly Association[]> {
  if (hidden.columns === 0) return [];
  const choices = { categorical, numeric, missingCodes, related, survival: ["none"] };
  const { rows } = await associationsOf(
    {
      fit: { scores: hidden, componentNames: hiddenNames(hidden.columns) },
      components: range(hidden.columns),
      run: run.quiet(),
      table: (rows) => ({ rows, warnings: [] }),
    },
    designOf(design.phenotypes, design.sampleIds, choices),
  );
  return rows;
}

/** Of the features at 5% FDR. A gene is compared with those that have about as many features. */
export async function setsOfHits(
  name: string,
  tests: FeatureTests,
  block: BlockFeatures,
  universes: ReadonlyMap<BlockFeatures, readonly Universe[]>,
  run: Run,
): Promise<Enrichment[]> {
  if (tests.significant === 0) return [];
  const hits = {
    component: name,
    block,
    rows: strongest(tests, tests.significant),
    strata: (rowsOf: Universe["rowsOf"]) =>
      (rowsOf ? [strataBySize(rowsOf)] : []).filter(({ sizes }) => sizes.length > 1),
  };
  const own = new Map([[block, universes.get(block) ?? []]]);
  return withQValues(await overlapsOf([hits], own, {}, run));
}
