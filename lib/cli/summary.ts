import { join } from "node:path";
import { counted, examples, grouped, percent } from "../core/words.js";
import type { RankedFeature } from "../interpret/features.js";
import type { Decomposition } from "../methods/decomposition.js";
import type { Spectrum } from "../methods/rank/spectrum.js";
import { methods } from "../methods/registry.js";
import type { RmtResult } from "../methods/rmt.js";
import { describeAdjustment } from "../prepare/adjust.js";
import type { InputReport } from "../prepare/select.js";
import type { Finding } from "../report/findings.js";
import { FILES } from "../results/manifest.js";
import type { Prediction } from "../results/predict.js";

const COMPONENTS_SHOWN = 15;
const FEATURES_SHOWN = 3;

/** Columns of numbers are aligned on the right. */
export function table(rows: readonly (readonly string[])[]): string {
  const columns = rows[0].map((_, j) => ({
    width: Math.max(...rows.map((row) => row[j].length)),
    isNumeric: rows.slice(1).every((row) => /^[-∞\d.,%e+]*$/.test(row[j])),
  }));
  const lines = rows.map((row) =>
    columns.map(({ width, isNumeric }, j) =>
      isNumeric ? row[j].padStart(width) : row[j].padEnd(width),
    ),
  );
  return lines.map((cells) => `  ${cells.join("  ")}`.trimEnd()).join("\n");
}

type Reading = Pick<InputReport, "format" | "orientation" | "ignoredColumns"> &
  Partial<Pick<InputReport, "transform">>;

export function howRead({ format, orientation, transform = "none" }: Reading): string {
  return [
    format,
    orientation.replaceAll("-", " "),
    ...(transform === "none" ? [] : [transform]),
  ].join(", ");
}

export function ignoredIn(name: string, { ignoredColumns }: Reading): string[] {
  return ignoredColumns.length > 0
    ? [`Columns of ${name} not read as data: ${examples(ignoredColumns, 12)}`]
    : [];
}

export function inputsTable(inputs: readonly InputReport[]): string {
  const rows = inputs.map((input) => [
    input.name,
    grouped(input.features),
    grouped(input.samples),
    howRead(input),
  ]);
  const notes = inputs.flatMap((input) => {
    const { name, deselectedFeatures: features, deselectedSamples: samples } = input;
    const counts = [
      ...(features > 0 ? [counted(features, "feature")] : []),
      ...(samples > 0 ? [counted(samples, "sample")] : []),
    ];
    const left = `Options left out or merged ${counts.join(" and ")} of ${name}`;
    return [
      ...ignoredIn(name, input),
      ...(counts.length > 0 ? [left] : []),
      ...describeAdjustment(input),
    ];
  });
  return [
    table([["block", "features", "samples", "read as"], ...rows]),
    ...notes.map((note) => `  ${note}`),
  ].join("\n");
}

export function summarizeRmt({ inputs, blocks, joint, dimension }: RmtResult): string {
  const row = (name: string, spectrum: Spectrum): string[] => [
    name,
    String(spectrum.dimension),
    spectrum.eigenvalues[0].toFixed(3),
    spectrum.upperEdge.toFixed(3),
  ];
  return [
    inputsTable(inputs),
    table([
      ["block", "components", "top eigenvalue", "noise edge"],
      ...Object.entries(blocks).map(([name, spectrum]) => row(name, spectrum)),
      ...(inputs.length > 1 ? [row("(joint)", joint)] : []),
    ]),
    verdictOf(dimension, joint.dimension),
  ].join("\n\n");
}

function verdictOf(ofBlock: number, joint: number): string {
  if (ofBlock + joint === 0)
    return "There is only noise: no block has a component above it. To fit the data all the same, give --components.";
  const together = joint > ofBlock ? ` Together the blocks have ${grouped(joint)}.` : "";
  return `The largest estimate of a block is ${counted(ofBlock, "component")}.${together}`;
}

export function summarizeFit(
  fit: Decomposition,
  leading: readonly RankedFeature[],
  chosenByRmt: boolean,
): string {
  const { method, options, componentNames, sampleIds, varianceExplained, stability } = fit;
  const blocks = Object.entries(fit.blocks).map(([name, block]) => ({
    name,
    features: block.loadings.rows,
    varianceExplained: block.varianceExplained,
  }));
  const rows = componentNames.slice(0, COMPONENTS_SHOWN).map((component, k) => {
    const strongest = blocks.reduce((a, b) =>
      b.varianceExplained[k] > a.varianceExplained[k] ? b : a,
    );
    const ids = leading
      .filter(
        (row) =>
          row.rank <= FEATURES_SHOWN && row.component === component && row.block === strongest.name,
      )
      .map(({ feature }) => feature);
    return [
      component,
      percent(varianceExplained[k], 2),
      ...blocks.map((block) => percent(block.varianceExplained[k], 2)),
      ...(stability ? [stability.scores[k].toFixed(2)] : []),
      `${strongest.name}: ${ids.join(", ") || "none"}`,
    ];
  });
  const remarks = methods[method].remarks?.(fit) ?? [];
  const hidden = componentNames.length - rows.length;
  const variant = methods[method].variant?.(options);
  const name = variant ? `${method} (${variant})` : method;
  const features = [...new Set(blocks.map((block) => grouped(block.features)))].join(" + ");
  const size = `${features} features × ${counted(sampleIds.length, "sample")}`;
  return [
    inputsTable(fit.inputs),
    `${name} on ${size}: ${counted(componentNames.length, "component")}${chosenByRmt ? ", by RMT" : ""}`,
    table([
      [
        "",
        "variance",
        ...blocks.map((block) => block.name),
        ...(stability ? ["stability"] : []),
        "leading features",
      ],
      ...rows,
    ]) + (hidden > 0 ? `\n  … and ${hidden} more` : ""),
    ...(remarks.length > 0 ? [remarks.join("\n")] : []),
  ].join("\n\n");
}

export function summarizePrediction({ inputs, method, scores }: Prediction): string {
  const scored = `Scored ${counted(scores.rows, "sample")} on the ${counted(scores.columns, "component")} of ${method}.`;
  return `${inputsTable(inputs)}\n\n${scored}`;
}

export function summarizeFindings(findings: readonly Finding[]): string {
  return findings.map(({ text }) => `- ${text}`).join("\n");
}

export function savedTo(folder: string, files: readonly string[]): string {
  return `Saved to ${folder}${files.includes(FILES.report) ? `\nOpen ${join(folder, FILES.report)} in a browser for the report.` : ""}`;
}
