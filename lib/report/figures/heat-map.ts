/* The scores as a heat map, under the tree of the samples. */

import { mean, range } from "../../core/vector.js";
import { printable } from "../../core/words.js";
import { standardized } from "../../stats/descriptive.js";
import { hierarchy, type Tree } from "../../stats/hierarchy.js";
import type { Evidence } from "../evidence.js";
import {
  category,
  columns,
  DIVERGING,
  type Figure,
  quantity,
  rounded,
  type Spec,
} from "../figure.js";
import { colorOf, type Drawn, subsetNote } from "./samples.js";

const MOST_CELLS = 12_000;
const MOST_SAMPLES = 400;
const MOST_LABELS = 70;
const STRIPS = 2;

export async function scoreHeatMap(
  { context: { fit, run } }: Evidence,
  drawn: Drawn,
): Promise<Figure> {
  const { componentNames, sampleIds } = fit;
  const samples = drawn.samples.subarray(
    0,
    Math.min(MOST_SAMPLES, Math.max(30, MOST_CELLS / componentNames.length)),
  );
  const scores = fit.scores.pickRows(samples);
  const tree = await hierarchy(scores, "ward", run.quiet());
  const z = standardized(scores).pickRows(tree.order);
  const ordered = tree.order.map((place) => samples[place]);
  const ids = ordered.map((j) => printable(sampleIds[j]));
  const width = Math.min(780, 24 * ids.length);

  // Without shapes, no more levels can be told apart than there are colours.
  const traits = drawn.traits.filter(({ levels = [] }) => levels.length <= 7);
  const striped = [
    ...new Set([...traits.slice(0, STRIPS), ...(fit.clustering ? traits.slice(-1) : [])]),
  ];
  // A space keeps a phenotype apart from a component of the same name.
  const rows = [
    ...striped.map(({ name }) => ` ${name}`),
    ...(striped.length > 0 ? [""] : []),
    ...componentNames,
  ];
  const strips = striped.map((trait, s) => ({
    ...columns({ id: ids, row: ids.map(() => rows[s]), [trait.field]: ordered.map(trait.valueAt) }),
    mark: { type: "rect", invalid: "show" },
    encoding: { color: colorOf(trait, 60), tooltip: { field: trait.field } },
  }));
  const cells = {
    data: {
      values: ids.map((id, i) => ({
        id,
        z: Array.from(z.row(i), (x) => Math.round(100 * x) / 100),
      })),
    },
    transform: [{ calculate: "components", as: "row" }, { flatten: ["z", "row"] }],
    mark: "rect",
    encoding: {
      color: quantity("z", "Score, in SD", {
        scale: { ...DIVERGING, domain: [-3, 3], clamp: true },
        legend: { gradientLength: 60 },
      }),
      tooltip: { field: "id" },
    },
  };
  const plain = { ticks: false, domain: false };
  const map = {
    width,
    height: rows.length * (rows.length < 10 ? 24 : 15),
    encoding: {
      x: category("id", null, ids, { axis: ids.length <= MOST_LABELS ? plain : null }),
      y: category("row", null, rows, { axis: plain }),
    },
    layer: [...strips, cells],
    resolve: { scale: { color: "independent" } },
  };
  return {
    id: "score-heat-map",
    title: "Samples, clustered by their scores",
    caption: `The tree is Ward's, on the Euclidean distances of the scores. The colours are scaled within each component.${subsetNote(ids.length, sampleIds.length)}`,
    spec: {
      params: [{ name: "components", value: componentNames }],
      vconcat: [dendrogram(tree, width), map],
      spacing: 3,
      bounds: "flush",
    },
  };
}

function dendrogram({ merges, heights, order }: Tree, width: number): Spec {
  const leaves = order.length;
  const across: number[] = [];
  for (const [place, leaf] of order.entries()) across[leaf] = place + 0.5;
  for (const pair of merges) across.push(mean(pair.map((node) => across[node])));
  const heightOf = (node: number): number => (node < leaves ? 0 : heights[node - leaves]);
  // Each merge is a bar between its children, and a stem down to each.
  const lines = merges.flatMap(([left, right], m) => [
    [across[left], across[right], heights[m], heights[m]],
    ...[left, right].map((node) => [across[node], across[node], heightOf(node), heights[m]]),
  ]);
  const [x, x2, y, y2] = range(4).map((c) => rounded(lines.map((line) => line[c])));
  return {
    width,
    height: 90,
    ...columns({ x, x2, y, y2 }),
    mark: { type: "rule", color: "#444" },
    encoding: {
      x: quantity("x", null, { scale: { domain: [0, leaves], nice: false }, axis: null }),
      y: quantity("y", null, { scale: { nice: false }, axis: null }),
      x2: { field: "x2" },
      y2: { field: "y2" },
    },
  };
}
