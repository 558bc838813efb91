import { range } from "../core/vector.js";

const STEPS = 4000;

/** The quantiles of the Marchenko–Pastur law with this upper edge: the eigenvalues above 0 that noise would give, decreasing. */
export function noiseEigenvalues(samples: number, features: number, upperEdge: number): number[] {
  const root = Math.sqrt(samples / features);
  const lowerEdge = upperEdge * ((1 - root) / (1 + root)) ** 2;
  // Along x = centre + radius·cos θ, the density √((upper − x)(x − lower))/x is sin²θ/x, which is smooth.
  const at = (step: number): number =>
    (upperEdge + lowerEdge + (upperEdge - lowerEdge) * Math.cos((Math.PI * step) / STEPS)) / 2;
  const masses = [0];
  for (let step = 0; step < STEPS; step++) {
    masses.push(masses[step] + Math.sin((Math.PI * (step + 0.5)) / STEPS) ** 2 / at(step + 0.5));
  }
  const count = Math.min(samples, features);
  let step = 0;
  return range(count).map((i) => {
    const mass = ((i + 0.5) / count) * masses[STEPS];
    while (masses[step + 1] < mass) step++;
    return at(step + (mass - masses[step]) / (masses[step + 1] - masses[step]));
  });
}
