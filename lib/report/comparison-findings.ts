/* What a comparison found, in words and rows: for its report and for the terminal. */

import type { Warning } from "../core/errors.js";
import { mean } from "../core/vector.js";
import { brief, counted, grouped, listed, percent, printable } from "../core/words.js";
import { soundsTechnical } from "../dataset/sheet/variables.js";
import { AGREES } from "../evaluate/agreement.js";
import type { ComparedFit, Comparison } from "../evaluate/compare.js";
import type { Sensitivity } from "../evaluate/sensitivity.js";
import type { Association } from "../interpret/outcomes.js";
import { significantOf } from "../interpret/significance.js";

export function methodWarnings({ fits }: Comparison): Warning[] {
  return fits.flatMap(({ method, warnings }) =>
    warnings.map((warning) => ({ ...warning, message: `${method}: ${warning.message}` })),
  );
}

export function lastPoint({ recovery }: ComparedFit): Sensitivity | undefined {
  return recovery?.curve.at(-1);
}

export function comparisonFindings({
  fits,
  agreement: { groups },
  notes,
  resampled,
}: Comparison): string[] {
  const findings: string[] = [];
  const [first] = fits.toSorted((a, b) => (lastPoint(b)?.max ?? 0) - (lastPoint(a)?.max ?? 0));
  if (first.recovery) {
    for (const [measure, where] of [
      ["max", "in one component"],
      ["union", "in all enriched components together"],
    ] as const) {
      const shareOf = (fit: ComparedFit): number => lastPoint(fit)?.[measure] ?? 0;
      const most = Math.max(...fits.map(shareOf));
      const best = fits.filter((fit) => shareOf(fit) === most).map(({ method }) => method);
      findings.push(
        most > 0
          ? `${listed(best)} ${best.length > 1 ? "find" : "finds"} the most of the ${counted(first.recovery.known, "known feature")} ${where}: ${percent(most)}.`
          : `No method finds a known feature ${where}.`,
      );
    }
  }
  if (resampled.length > 0) {
    const means = fits.map(({ method }) => ({
      method,
      value: mean(resampled.filter((row) => row.method === method).map(({ max }) => max)),
    }));
    const best = means.reduce((a, b) => (b.value > a.value ? b : a));
    findings.push(
      `Over ${counted(resampled.length / fits.length, "random background")}, ${best.method} finds the most in one component: ${percent(best.value)} on average.`,
    );
  }
  for (const { phenotype, method, component, pValue } of strongestByPhenotype(fits).slice(0, 3))
    findings.push(
      `The component that goes best with ${phenotype} is ${component} of ${method} (p = ${brief(pValue)}).`,
    );
  findings.push(...notes);
  if (fits.length > 1) {
    const common = groups.filter(({ members }) => 2 * members.length > fits.length).length;
    findings.push(
      `${common > 0 ? counted(common, "component") : "No component"} ${common > 1 ? "are" : "is"} found by more than half of the ${fits.length} methods, with scores that correlate at ${AGREES} or more.`,
    );
  }
  return findings.map(printable);
}

/** Those that look technical last. */
export function strongestByPhenotype(
  fits: readonly ComparedFit[],
): (Association & { method: string })[] {
  const all = fits.flatMap(({ method, associations }) =>
    significantOf(associations).map((row) => ({ ...row, method })),
  );
  const ranked = all.sort(
    (a, b) => +soundsTechnical(a.phenotype) - +soundsTechnical(b.phenotype) || a.pValue - b.pValue,
  );
  return ranked.filter(
    (row, i) => ranked.findIndex(({ phenotype }) => phenotype === row.phenotype) === i,
  );
}

/** The header, and a row for each method. */
export function overviewRows({ fits }: Comparison): string[][] {
  const hasTruth = fits[0].recovery !== undefined;
  return [
    ["method", "components", "seconds", ...(hasTruth ? ["max", "union", "best component"] : [])],
    ...fits.map((fit) => [
      fit.method,
      grouped(fit.componentNames.length),
      fit.seconds.toFixed(2),
      ...(fit.recovery
        ? [lastPoint(fit)?.max, lastPoint(fit)?.union].map((share = 0) => share.toFixed(3))
        : []),
      ...(fit.recovery ? [`${fit.recovery.best.component} in ${fit.recovery.best.block}`] : []),
    ]),
  ];
}
