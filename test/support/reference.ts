import { tensorSources } from "../../lib/index.js";
import { aligned, alignment, expectColumnsClose } from "./matrices.js";

/** The tensor methods as Teschendorff et al. 2018 run them. */
export const PUBLISHED = { normalize: "none", rankRule: "paper" };

/**
 * Compares a tensor fit with R's: `mixing` has a matrix for each mode, the samples' last, and
 * `sources` the first rows of each slice of the source tensor. Returns how the components match.
 */
export function expectReference(fit, { mixing, sources }, tolerance, { reorder = false } = {}) {
  const ours = [...fit.details.modes.map((mode) => mode.mixing), fit.scores];
  const matches = ours.map((own, m) => alignment(own, mixing[m], { reorder }));
  for (const [m, own] of ours.entries()) {
    expectColumnsClose(aligned(own, matches[m]), mixing[m], tolerance);
  }

  const components = matches.pop();
  const slices = matches.reduce((outer, inner) =>
    outer.flatMap((a) =>
      inner.map((b) => ({ index: a.index * inner.length + b.index, sign: a.sign * b.sign })),
    ),
  );
  const tensor = tensorSources(fit).map((slice) => aligned(slice, components));
  for (const [t, { index, sign }] of slices.entries()) {
    const first = tensor[index].slice(0, sources[t].length).map((row) => row.map((x) => sign * x));
    expectColumnsClose(first, sources[t], tolerance);
  }
  return components;
}
