/* Figures of a method's own `details`. They are optional: a method without any gets the kurtosis plot alone. */

import { range } from "../../core/vector.js";
import { brief } from "../../core/words.js";
import type { CcaDetails } from "../../methods/cca/solve.js";
import type { Decomposition } from "../../methods/decomposition.js";
import type { IclusterDetails } from "../../methods/icluster/solve.js";
import type { JiveDetails } from "../../methods/jive/solve.js";
import type { MciaDetails } from "../../methods/mcia/solve.js";
import type { ParafacDetails } from "../../methods/parafac/solve.js";
import type { TensorDetails } from "../../methods/tensor/result.js";
import type { Evidence } from "../evidence.js";
import {
  BLUE,
  category,
  DIVERGING,
  type Figure,
  GREY,
  NOT_FROM_ZERO,
  quantity,
  records,
  type Spec,
  slug,
  TIP,
  widthFor,
} from "../figure.js";
import { cellGrid, gridOf, labelsAcross, pointGrid, stackedGrid } from "./grid.js";

type Diagnosis<Details> = (
  details: Details,
  components: readonly string[],
  options: Decomposition["options"],
) => (Figure | undefined)[];

const BY_METHOD: Readonly<Record<string, Diagnosis<never>>> = {
  tpca: tensor,
  tica: tensor,
  mcia,
  jive,
  parafac,
  icluster,
  cca,
};

export function diagnostics({
  inquiry: { fit, blocks },
  profiles,
}: Evidence): (Figure | undefined)[] {
  const kurtoses = gridOf(blocks, (block) =>
    profiles.filter((profile) => profile.block === block).map(({ ranking }) => ranking.kurtoses[0]),
  );
  const kurtosis = {
    id: "kurtosis",
    title: "Kurtosis of the loadings",
    caption:
      "Near 0, a component is spread over all features, as noise is. A large value means that few features carry it.",
    spec: pointGrid(kurtoses, fit.componentNames, "Excess kurtosis", {
      type: "symlog",
      nice: false,
      padding: 8,
    }),
  };
  return [
    ...(BY_METHOD[fit.method]?.(fit.details as never, fit.componentNames, fit.options) ?? []),
    kurtosis,
  ];
}

function tensor({ modes }: TensorDetails): Figure[] {
  return modes
    .filter(({ levels }) => levels.length > 1)
    .map(({ name, levels, mixing }) => ({
      id: slug("mixing", name),
      title: `Patterns across ${name === "block" ? "the blocks" : name}`,
      caption:
        "The mixing matrix. A column of one colour is variation that its rows share. A column of both colours is a contrast between them.",
      spec: cellGrid(
        Object.fromEntries(levels.map((level, i) => [level, mixing[i]])),
        mixing[0].map((_, c) => `pattern ${c + 1}`),
        "Weight",
        symmetric(mixing.flat()),
      ),
    }));
}

function symmetric(values: readonly number[]): Spec {
  const bound = Math.max(...values.map(Math.abs));
  return { ...DIVERGING, domain: [-bound, bound] };
}

function mcia({ eigenvalues, history }: MciaDetails, components: readonly string[]): Figure[] {
  const residuals = history.map((steps) => Math.max(steps.at(-1) ?? 0, 1e-16));
  return [
    {
      id: "eigenvalues",
      title: "Eigenvalues",
      caption: "The variance of each global score.",
      spec: pointGrid({ eigenvalue: eigenvalues }, components, "Eigenvalue"),
    },
    {
      id: "convergence",
      title: "Convergence",
      caption: "How far one more NIPALS step would turn each score, when the solver stopped.",
      spec: pointGrid({ residual: residuals }, components, "Radians", { type: "log" }),
    },
  ];
}

function jive({ varianceSplit }: JiveDetails): Figure[] {
  const parts = (["joint", "individual", "residual"] as const).map((name) => ({ name }));
  const shares = gridOf(parts, ({ name }) =>
    Object.values(varianceSplit).map((split) => 100 * split[name]),
  );
  return [
    {
      id: "variance-split",
      title: "Joint and individual",
      caption:
        "Of each block: what all blocks share, what it has alone, and what the model leaves.",
      spec: stackedGrid(shares, Object.keys(varianceSplit), "% of the block"),
    },
  ];
}

function parafac(
  { blockWeights, rSquaredOfStarts }: ParafacDetails,
  components: readonly string[],
): Figure[] {
  const starts = rSquaredOfStarts.map((_, i) => `${i + 1}`);
  return [
    {
      id: "block-factors",
      title: "Block factors",
      caption:
        "Each block's weight in each component. Opposite colours move in opposite directions.",
      spec: cellGrid(
        blockWeights,
        components,
        "Weight",
        symmetric(Object.values(blockWeights).flat()),
      ),
    },
    {
      id: "starts",
      title: "Fit of each random start",
      caption: "Where they differ much, more starts may find a better fit.",
      spec: pointGrid({ start: rSquaredOfStarts.map((x) => 100 * x) }, starts, "% explained", {
        zero: false,
      }),
    },
  ];
}

function nonZeroPlot(
  nonZero: Readonly<Record<string, readonly number[]>>,
  components: readonly string[],
): Figure {
  return {
    id: "features-kept",
    title: "Features with a weight",
    caption: "The penalty sets all other loadings to 0.",
    spec: pointGrid(nonZero, components, "Features"),
  };
}

function icluster(
  { grid, nonZero }: IclusterDetails,
  components: readonly string[],
): (Figure | undefined)[] {
  const counts = [...new Set(grid.map(({ clusters }) => clusters))];
  const penaltyOf = ({ lambda }: IclusterDetails["grid"][number]): string =>
    `λ = ${Object.values(lambda).map(brief).join(", ")}`;
  const byCount = counts.map((count) => grid.filter(({ clusters }) => clusters === count));
  const depth = Math.max(0, ...byCount.map(({ length }) => length));
  const isShared = byCount.every((trials) =>
    trials.every((trial, i) => byCount[0][i] && penaltyOf(trial) === penaltyOf(byCount[0][i])),
  );
  const isMixture = grid[0]?.criterion !== undefined;
  const pods = range(depth).map((i) => [
    isShared ? penaltyOf(byCount[0][i]) : `λ, step ${i + 1} of ${depth}`,
    byCount.map((trials) => trials[i]?.criterion ?? trials[i]?.pod ?? null),
  ]);
  const tried = {
    id: "cluster-grid",
    title: "The fits that were tried",
    caption: isMixture
      ? "The criterion weighs a mixture's fit against its number of clusters. The lowest was taken."
      : "The proportion of deviance (POD) is 0 where clusters lie wholly apart, and about 0.2 where samples vary only by degrees.",
    spec: pointGrid(
      Object.fromEntries(pods),
      counts.map((count) => `${count} clusters`),
      isMixture ? "Criterion" : "POD",
      isMixture ? { zero: false } : undefined,
    ),
  };
  return [grid.length > 0 ? tried : undefined, nonZeroPlot(nonZero, components)];
}

function cca(
  details: CcaDetails,
  components: readonly string[],
  options: Decomposition["options"],
): (Figure | undefined)[] {
  const { correlations, tuning, nonZero } = details;
  return [
    covariancePlot(details, components, options.significanceRule === "largest"),
    {
      id: "correlations",
      title: "Canonical correlations",
      caption:
        "With more features than samples, even unrelated blocks correlate strongly: go by the permutations.",
      spec: pointGrid({ correlation: correlations }, components, "Correlation"),
    },
    tuning && {
      id: "tuning",
      title: "Choice of the penalty",
      caption:
        "How far the first correlation stands above its permutations, at each penalty. The highest was taken.",
      spec: pointGrid(
        { z: tuning.map(({ z }) => z) },
        tuning.map(({ penalty }) => penalty.toFixed(2)),
        "z",
        {},
      ),
    },
    nonZero && nonZeroPlot(nonZero, components),
  ];
}

function covariancePlot(
  { covariances, significance }: CcaDetails,
  components: readonly string[],
  isAgainstLargest: boolean,
): Figure | undefined {
  if (!significance) return undefined;
  const kinds = ["permuted", "observed"];
  const points = [...significance.permutedCovariances.slice(0, 100), covariances].flatMap(
    (values) =>
      values.map((value, k) => {
        const kind = kinds[+(values === covariances)];
        return {
          column: components[k],
          value: Number(value.toPrecision(4)),
          kind,
          tip: `${kind}: ${brief(value)}`,
        };
      }),
  );
  return {
    id: "permutations",
    title: "Covariance against permutations",
    caption: isAgainstLargest
      ? "Each component is set against the permutations' largest. Once strong ones have passed, a lower one may pass too."
      : "A component is significant where it stands above every permutation.",
    spec: {
      width: widthFor(components.length),
      height: 220,
      ...records(points),
      mark: "point",
      encoding: {
        x: labelsAcross(components),
        y: quantity("value", "d", NOT_FROM_ZERO),
        color: category("kind", null, kinds, { scale: { range: [GREY, BLUE] } }),
        size: { condition: { test: "datum.kind == 'observed'", value: 70 }, value: 14 },
        ...TIP,
      },
    },
  };
}
