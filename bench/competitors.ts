/* JIVE, PARAFAC, iCluster and CCA. A peer takes minutes, so it runs once, between our runs. */

import { filesOf, generated, genome, type Input, python, small } from "./cases.js";
import { type Call, median, type Timing, timeCli, timeLibrary, timingOf } from "./timing.js";

interface Case extends Call {
  readonly input: Input;
  readonly peer?: "r.jive" | "TensorLy" | "PMA" | "iCluster";
}

const simulation = (noise: number): Case => ({
  method: "icluster",
  options: { clusters: 4, lambda: 0.2 },
  input: generated(`2 × 100 × 1,000, σ = ${noise}`, "make_simulation", "gaussian", noise),
  peer: "iCluster",
});
const MOST_RUNS = 5;

export const competitorCases: Readonly<Record<string, Case>> = {
  "small-jive": { method: "jive", input: small, peer: "r.jive" },
  "small-jive-free": {
    method: "jive",
    options: { orthogonal: false, tolerance: 1e-6 },
    input: small,
    peer: "r.jive",
  },
  "small-parafac": { method: "parafac", input: small, peer: "TensorLy" },
  "small-cca": { method: "cca", input: small, peer: "PMA" },
  "small-cca-features": {
    method: "cca",
    options: { match: "features" },
    input: small,
    peer: "PMA",
  },
  "small-scca": {
    method: "cca",
    options: { penalty: "auto", components: 3 },
    input: small,
    peer: "PMA",
  },
  "small-scca-features": {
    method: "cca",
    options: { penalty: "auto", match: "features" },
    input: small,
    peer: "PMA",
  },
  "icluster-noise-1": simulation(1),
  "icluster-noise-3": simulation(3),
  "icluster-noise-5": simulation(5),
  "genome-jive": { method: "jive", input: genome },
  "genome-parafac": { method: "parafac", input: genome },
  "genome-icluster": { method: "icluster", input: genome },
  "genome-cca": { method: "cca", input: genome },
  "genome-scca": { method: "cca", options: { penalty: 0.1, components: 3 }, input: genome },
};

export const competitorHeader: readonly string[] = [
  "Case",
  "Shape",
  "Components",
  "Library, s",
  "Peak MB",
  "CLI, s",
  "Peer",
  "Peer, s",
  "Ratio",
  "Our objective",
  "Peer's",
];

export async function measureCompetitor(
  name: string,
  runs: number,
  withR: boolean,
): Promise<string[]> {
  const { input, peer, ...call } = competitorCases[name];
  const files = await filesOf(input);
  const first = timeLibrary(call, files);
  // The peer is handed the ranks that we found, and is not charged for them.
  const job = [
    JSON.stringify({ ...first.options, isTuned: call.options?.penalty === "auto" }),
    ...files,
  ];
  let theirs: Timing | undefined;
  if (peer === "TensorLy") theirs = timingOf(python, "bench/peers/tensorly_parafac.py", ...job);
  else if (peer && withR) theirs = timingOf("Rscript", "bench/peers/competitors.R", peer, ...job);

  const turns = Array.from({ length: first.seconds > 5 ? 1 : Math.min(runs, MOST_RUNS) });
  const timings = turns.map(() => timeLibrary(call, files));
  const ours = median(timings.map(({ seconds }) => seconds));
  return [
    name,
    input.shape,
    `${first.components}`,
    ours.toFixed(3),
    Math.max(...timings.map(({ megabytes }) => megabytes ?? 0)).toFixed(0),
    median(turns.map(() => timeCli(call, files))).toFixed(2),
    ...(peer && theirs
      ? [
          peer,
          theirs.seconds.toFixed(1),
          `${(theirs.seconds / ours).toFixed(0)}×`,
          ...[first, theirs].map(({ objective }) => `${objective?.toPrecision(8)}`),
        ]
      : ["", "", "", "", ""]),
  ];
}
