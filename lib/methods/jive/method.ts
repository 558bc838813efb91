import * as v from "valibot";
import { forEachBlock } from "../../core/options.js";
import { sum } from "../../core/vector.js";
import { counted, percent } from "../../core/words.js";
import type { Dataset } from "../../dataset/dataset.js";
import type { Footprint } from "../../prepare/footprint.js";
import { gramValues } from "../../prepare/footprint.js";
import type { Chart } from "../chart.js";
import { decompose } from "../decompose.js";
import type { Decomposition } from "../decomposition.js";
import { byBlock, numbers, rankEvidence } from "../details.js";
import { assertSeveralBlocks } from "../messages.js";
import type { Method, Plan } from "../method.js";
import { TESCHENDORFF } from "../method.js";
import { weightRemarks } from "../rank/sample-weights.js";
import { dimensionRemarks } from "../rank/spectrum.js";
import type { GivenSettings, JiveOptions } from "./options.js";
import { jiveOptions, withForm } from "./options.js";
import { isAllGiven } from "./ranks.js";
import type { JiveDetails } from "./solve.js";
import { solveJive } from "./solve.js";

export type JiveDecomposition = Decomposition<JiveDetails>;

export const jiveMethod: Method<JiveDetails, GivenSettings> = {
  name: "jive",
  summary: "JIVE: the variation that all blocks share, and each block's own",
  title: () => "JIVE",
  citations: [
    "Lock EF, Hoadley KA, Marron JS, Nobel AB (2013). Joint and individual variation explained (JIVE) for integrated analysis of multiple data types. Annals of Applied Statistics 7:523.",
    TESCHENDORFF,
  ],
  examples: ["--components 3 --individual buccal=4,blood=2", "--ranks-by permutation"],
  options: jiveOptions,
  details: v.object({
    owners: v.array(v.nullable(v.string())),
    varianceSplit: byBlock(
      v.object({ joint: v.number(), individual: v.number(), residual: v.number() }),
    ),
    blockScales: byBlock(v.number()),
    singularValues: numbers,
    isJointTested: v.optional(v.boolean()),
    sampleWeights: v.optional(numbers),
    ...rankEvidence,
  }),
  plan,
  charts,
  jointComponent: ({ details }) => ({
    index: details.owners.indexOf(null),
    scales: details.blockScales,
  }),
  remarks,
};

/** Joint and individual variation explained: what all blocks share, and what each has alone. */
export function jive(dataset: Dataset, options: JiveOptions = {}): Promise<JiveDecomposition> {
  return decompose(jiveMethod, dataset, options);
}

const FOOTPRINT: Footprint = {
  name: "JIVE",
  values: (shape) =>
    gramValues(shape) * (shape.side > 0 ? 6 : 1) + shape.features * shape.components,
};

function plan(asked: GivenSettings, dataset: Dataset): Plan<JiveDetails> {
  assertSeveralBlocks(dataset, "JIVE");
  const given = {
    joint: asked.components,
    individual: forEachBlock("individual", asked.individual, dataset.blockNames),
  };
  const settings = withForm(asked, !isAllGiven(given), dataset.blockNames);
  return {
    settings,
    components: sum([given.joint ?? 1, ...given.individual.map((rank) => rank ?? 0)]),
    footprint: FOOTPRINT,
    needsGram: settings.ranksBy === "permutation" && !isAllGiven(given),
    solve: (data, run) => solveJive(data, settings, given, run),
  };
}

function remarks({ details, sampleIds }: Decomposition<JiveDetails>): string[] {
  const { owners, varianceSplit } = details;
  const count = (owner: string | null): string =>
    counted(owners.filter((own) => own === owner).length, "component");
  const splits = Object.entries(varianceSplit).map(
    ([name, { joint, individual, residual }]) =>
      `Of the variance of ${name}, ${percent(joint, 1)} is joint (${count(null)}), ${percent(individual, 1)} is its own (${count(name)}), and ${percent(residual, 1)} is left.`,
  );
  return [
    ...dimensionRemarks(details),
    ...(details.isJointTested && !owners.includes(null)
      ? ["The test finds no direction that all blocks share."]
      : []),
    ...splits,
    ...weightRemarks(sampleIds, details.sampleWeights),
  ];
}

function charts({ details: { varianceSplit } }: JiveDecomposition): Chart[] {
  const shares = (["joint", "individual", "residual"] as const).map((part) => [
    part,
    Object.values(varianceSplit).map((split) => 100 * split[part]),
  ]);
  return [
    {
      id: "variance-split",
      title: "Joint and individual",
      caption:
        "Of each block: what all blocks share, what it has alone, and what the model leaves.",
      kind: "shares",
      rows: Object.fromEntries(shares),
      across: Object.keys(varianceSplit),
      axis: "% of the block",
    },
  ];
}
