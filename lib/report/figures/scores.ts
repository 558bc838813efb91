/* The samples in the plane of two components. */

import { mean, range } from "../../core/vector.js";
import { brief } from "../../core/words.js";
import { componentsNamed } from "../../interpret/context.js";
import { standardDeviation } from "../../stats/descriptive.js";
import { rankedAssociations } from "../claims.js";
import type { Evidence } from "../evidence.js";
import {
  category,
  columns,
  type Figure,
  GREY,
  type Menu,
  NOT_FROM_ZERO,
  quantity,
  rounded,
  SHAPES,
} from "../figure.js";
import { largestComponents } from "../findings.js";
import { colorOf, type Drawn, pointSize, shapeOf, subsetNote } from "./samples.js";

const SIZE = { width: 660, height: 440 };
const MOST_TIED = 200;

export function scorePlot(evidence: Evidence, drawn: Drawn): Figure {
  const { sampleIds } = evidence.context.fit;
  const hasGaps = drawn.traits.some(({ field }) => drawn.table[field].includes(null));
  return {
    id: "scores",
    title: "Sample scores",
    caption: `Each point is a sample.${hasGaps ? " Grey is missing." : ""}${subsetNote(drawn.samples.length, sampleIds.length)}`,
    spec: {
      ...SIZE,
      ...drawn.source,
      mark: { type: "point", size: pointSize(drawn.samples.length), invalid: "show" },
      encoding: { tooltip: { field: "id" }, color: colorOf(undefined) },
    },
    menus: menusOf(evidence, drawn, true),
  };
}

/** For a method in which each block scores the samples itself. */
export function blockScorePlot(evidence: Evidence, drawn: Drawn): Figure | undefined {
  const { blocks, scores, sampleIds } = evidence.context.fit;
  const scored = Object.entries(blocks).flatMap(([name, block]) =>
    block.scores ? { name, own: block.scores } : [],
  );
  if (scored.length < 2) return undefined;
  const names = ["all blocks", ...scored.map(({ name }) => name)];
  const shown = Math.min(
    drawn.samples.length,
    MOST_TIED,
    Math.ceil(20_000 / (scored.length * scores.columns)),
  );
  // A line needs both of its ends.
  const ends = range(shown).flatMap((place) =>
    scored.flatMap((_, t) => [false, true].map((isBlock) => ({ place, t, isBlock }))),
  );
  const coordinates = range(scores.columns).map((k) => {
    const global = scores.column(k);
    const scaled = scored.map(({ own }) => onScaleOf(global, own.column(k)));
    return [
      `c${k}`,
      rounded(
        ends.map(({ place, t, isBlock }) => (isBlock ? scaled[t] : global)[drawn.samples[place]]),
      ),
    ];
  });
  const fields = ["id", ...drawn.traits.map(({ field }) => field)];
  return {
    id: "block-scores",
    title: "Block scores",
    caption: `A line ties each sample (circle) to its place by each block alone, scaled to the same spread. Short lines mean that the blocks agree.${subsetNote(shown, sampleIds.length)}`,
    spec: {
      ...SIZE,
      ...columns({
        tie: ends.map((_, i) => i >> 1),
        block: ends.map(({ t, isBlock }) => names[isBlock ? t + 1 : 0]),
        isBlock: ends.map(({ isBlock }) => +isBlock),
        ...Object.fromEntries(
          fields.map((field) => [field, ends.map(({ place }) => drawn.table[field][place])]),
        ),
        ...Object.fromEntries(coordinates),
      }),
      encoding: { color: colorOf(undefined) },
      layer: [
        {
          mark: { type: "line", strokeWidth: 0.7, opacity: 0.6 },
          encoding: { detail: { field: "tie" }, color: { value: GREY } },
        },
        {
          mark: { type: "point", invalid: "show" },
          encoding: {
            shape: category("block", "Scored by", names, {
              scale: { range: SHAPES },
              legend: { symbolFillColor: "#555" },
            }),
            size: { condition: { test: "datum.isBlock", value: 28 }, value: 85 },
            tooltip: { field: "id" },
          },
        },
      ],
    },
    menus: menusOf(evidence, drawn, false),
  };
}

function onScaleOf(target: Float64Array, values: Float64Array): Float64Array {
  const [from, to] = [mean(values), mean(target)];
  const factor = standardDeviation(target) / (standardDeviation(values) || 1);
  return values.map((x) => to + factor * (x - from));
}

function menusOf(evidence: Evidence, { traits }: Drawn, hasShapes: boolean): Menu[] {
  const { componentNames, varianceExplained, clustering } = evidence.context.fit;
  const axes = firstAxes(evidence);
  const axis = (channel: string, label: string, initial: number): Menu => ({
    label,
    initial,
    options: componentNames.map((name, k) => ({
      label: name,
      encoding: {
        [channel]: quantity(
          `c${k}`,
          `${name} (${brief(100 * varianceExplained[k])}% of the variance)`,
          NOT_FROM_ZERO,
        ),
      },
    })),
  });
  const colors: Menu = {
    label: "Colour",
    initial: clustering && !evidence.settings.color ? traits.length - 1 : 0,
    options: [...traits, undefined].map((trait) => ({
      label: trait?.name ?? "none",
      encoding: { color: colorOf(trait), ...(hasShapes && { shape: shapeOf(trait) }) },
    })),
  };
  // One component is drawn against the samples themselves.
  const samples: Menu = {
    label: "Up",
    initial: 0,
    options: [
      {
        label: "sample",
        encoding: {
          y: {
            field: "id",
            type: "nominal",
            title: "Sample",
            axis: { labels: false, ticks: false },
          },
        },
      },
    ],
  };
  return [
    axis("x", "Across", axes[0]),
    componentNames.length > 1 ? axis("y", "Up", axes[1]) : samples,
    ...(traits.length > 0 ? [colors] : []),
  ];
}

/** Those that tell the most of the phenotype that colours the plot, and otherwise the largest. */
function firstAxes(evidence: Evidence): number[] {
  const { componentNames, clustering } = evidence.context.fit;
  const { axes, color } = evidence.settings;
  if (axes) return axes.flatMap((name) => componentsNamed("axes", [name], evidence.context.fit));
  const ranked = clustering && !color ? [] : rankedAssociations(evidence);
  const lead = (color ?? ranked[0]?.phenotype)?.toLowerCase();
  const telling = ranked
    .filter(({ phenotype }) => phenotype.toLowerCase() === lead)
    .map(({ component }) => componentNames.indexOf(component));
  const [first, second = first] = new Set([...telling, ...largestComponents(evidence.context.fit)]);
  return [first, second];
}
