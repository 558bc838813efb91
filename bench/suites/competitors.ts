/* JIVE, PARAFAC, iCluster and CCA. A peer takes minutes, so it runs once, between our runs. */

import { floorOf, flopsOf } from "../floor.js";
import { filesOf, generated, genome, type Input, small } from "../inputs.js";
import {
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import {
  asPublished,
  type Call,
  inTurns,
  median,
  peakOf,
  type Timing,
  timeCli,
  timeLibrary,
  timePython,
  timeR,
} from "../timing.js";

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

const cases: Readonly<Record<string, Case>> = {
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

export const competitors: Suite = suiteOf(cases, measure);

async function measure(
  { input, peer, ...given }: Case,
  { runs, withR, machine }: Settings,
): Promise<Measurement> {
  const call = asPublished(given);
  const files = await filesOf(input);
  const first = timeLibrary(call, files);
  // The peer is handed the ranks that we found, and is not charged for them.
  const job = [
    JSON.stringify({ ...first.options, isTuned: call.options?.penalty === "auto" }),
    ...files,
  ];
  let theirs: Timing | undefined;
  if (peer === "TensorLy") theirs = timePython("tensorly_parafac", ...job);
  else if (peer && withR) theirs = timeR("competitors", peer, ...job);

  const [own, cli] = inTurns(
    first.seconds > 5 ? 1 : Math.min(runs, MOST_RUNS),
    () => timeLibrary(call, files),
    () => timeCli(call, files),
  );
  const ours = median(own);
  const floor = floorOf(machine, files, input.sizes && flopsOf(input.sizes, first.components));
  return {
    seconds: { ours, peer: theirs?.seconds, floor: input === genome ? floor : undefined },
    cells: {
      Shape: input.shape,
      Components: `${first.components}`,
      "Library, s": inSeconds(ours),

      "Peak MB": peakOf(own),
      "CLI, s": inSeconds(median(cli)),
      ...(theirs && {
        Peer: `${peer}`,
        "Peer, s": inSeconds(theirs.seconds),
        Ratio: asRatio(theirs.seconds / ours),
        "Our objective": `${first.objective?.toPrecision(8)}`,
        "Peer's": `${theirs.objective?.toPrecision(8)}`,
      }),
    },
  };
}
