import * as v from "valibot";
import { InputError } from "../../core/errors.js";
import {
  anyOf,
  described,
  forEachBlock,
  fraction,
  oneOf,
  perBlock,
  wholeNumber,
} from "../../core/options.js";
import { counted, optionName, quoted } from "../../core/words.js";
import { dataOptions, seedAndControls } from "../method.js";

const threshold = v.pipe(v.number(), v.finite(), v.minValue(0));
const listOf = (item: v.GenericSchema<number>): v.GenericSchema<number[]> =>
  v.pipe(v.array(item), v.nonEmpty(), v.maxLength(100));

export const iclusterOptions = v.strictObject({
  clusters: described(
    v.optional(
      anyOf(
        [wholeNumber(2), listOf(wholeNumber(2))],
        "a whole number from 2 up, or a list of them",
        "K|K,K,K",
      ),
    ),
    "how many, or a list to choose from (default: up to 6)",
  ),
  components: described(
    v.optional(wholeNumber(1)),
    "how many factors (default: RMT's count, up to 5; for kmeans, one less than the clusters)",
  ),
  clustering: described(
    v.optional(oneOf(["mixture", "kmeans"])),
    "how to find the clusters in the factors (default: mixture, or as published kmeans if lambda is given)",
  ),
  lambda: described(
    v.optional(
      anyOf(
        [threshold, listOf(threshold), v.record(v.string(), threshold)],
        "a number from 0 up, a list of them, or one for each block",
        "L|L,L,L|A=L,B=L",
      ),
    ),
    "the lasso's threshold, or a list to choose from (default: three that suit the data)",
  ),
  ...dataOptions,
  normalize: described(
    perBlock(oneOf(["center", "standardize"]), "center"),
    "what to do to each feature first",
  ),
  blockScaling: described(
    v.optional(oneOf(["unit-variance", "none"])),
    "what to divide each block by (default: to a mean variance of 1, or none if lambda is given)",
  ),
  starts: described(
    v.optional(wholeNumber(1, 100_000), 100),
    "random starts of k-means; a mixture takes a fifth as many",
  ),
  tolerance: described(
    v.optional(fraction(), 1e-3),
    "stop when a step moves no score by more, or by more of the largest if that is under 1",
  ),
  maxIterations: described(v.optional(wholeNumber(2), 500), "the most steps"),
  ...seedAndControls,
});

export type IclusterSettings = v.InferOutput<typeof iclusterOptions>;
export type IclusterOptions = v.InferInput<typeof iclusterOptions>;
type Settings = v.InferOutput<typeof iclusterOptions>;

/** As published, k clusters go with k − 1 factors. */
export function countsGiven(
  { clusters, components }: Settings,
  isMixture: boolean,
): number[] | undefined {
  const counts = clusters === undefined ? undefined : [clusters].flat();
  if (components === undefined || isMixture) return counts;
  if (!counts || counts.every((k) => k === components + 1)) return [components + 1];
  throw new InputError(
    "INVALID_OPTION",
    `${counted(components, "component")} make ${components + 1} clusters, not ${counts.join(" or ")}.`,
    `Give only one of ${optionName("components")} and ${optionName("clusters")}.`,
  );
}

export function lambdasGiven(
  { lambda }: Settings,
  names: readonly string[],
): number[][] | undefined {
  if (lambda === undefined) return undefined;
  return [lambda].flat().map((point) =>
    forEachBlock("lambda", point, names).map((own, t) => {
      if (own !== undefined) return own;
      throw new InputError(
        "INVALID_OPTION",
        `${optionName("lambda")} has no value for ${quoted(names[t])}.`,
        "Name every block, or give one number for all.",
      );
    }),
  );
}
