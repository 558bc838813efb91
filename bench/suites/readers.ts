/* From a file to a block that a method can use. */

import { bytesOf } from "../floor.js";
import { filesOf, generated, type Input } from "../inputs.js";
import {
  asRatio,
  inSeconds,
  type Measurement,
  type Settings,
  type Suite,
  suiteOf,
} from "../suite.js";
import {
  inTurns,
  median,
  peakOf,
  timeCli,
  timeLibrary,
  timeProcess,
  timePython,
  timeR,
} from "../timing.js";

const inPython =
  (reader: string) =>
  (file: string): number =>
    timePython("readers", reader, file).seconds;

const PEERS = {
  fread: (file: string): number => timeR("fread", file).seconds,
  Polars: inPython("polars"),
  SciPy: inPython("scipy"),
  h5py: inPython("h5py"),
  "gzip -dc": (file: string): number => timeProcess("gzip", "-dc", file),
};

interface Case {
  readonly input: Input;
  readonly peers: readonly (keyof typeof PEERS)[];
  /** As .npy it would take gigabytes, so its command is a fit of one component in one step. */
  readonly isSparse: boolean;
}

function caseOf(kind: string, shape: string, ...peers: Case["peers"]): Case {
  const isSparse = ["market", "npz", "tenx"].includes(kind);
  return { input: generated(shape, "make_tables", kind), peers, isSparse };
}

export const readerCases = {
  "read-table": caseOf("plain", "447,259 × 152, text", "fread", "Polars"),
  "read-small": caseOf("small", "10,062 × 152, text", "fread", "Polars"),
  "read-gzip": caseOf("gzip", "447,259 × 152, gzipped", "gzip -dc", "Polars"),
  "read-digits": caseOf("digits", "200,000 × 152, 17 digits", "fread", "Polars"),
  "read-wide": caseOf("wide", "3,400 × 20,000, text", "fread", "Polars"),
  "read-transposed": caseOf("transposed", "152 × 447,259, text", "fread"),
  "read-comma": caseOf("comma", "447,259 × 152, decimal commas", "Polars"),
  "read-parquet": caseOf("parquet", "447,259 × 152, Parquet", "Polars"),
  "read-h5ad": caseOf("h5ad", "447,259 × 152, gzipped .h5ad", "h5py"),
  "read-market": caseOf("market", "41 million entries, Matrix Market", "SciPy"),
  "read-npz": caseOf("npz", "41 million entries, zipped .npz", "SciPy"),
  "read-10x": caseOf("tenx", "41 million entries, 10x .h5", "h5py"),
} satisfies Record<string, Case>;

export const readers: Suite = suiteOf(readerCases, measure);

async function measure(spec: Case, { runs, withR, machine }: Settings): Promise<Measurement> {
  const files = await filesOf(spec.input);
  const peers = spec.peers.filter((peer) => withR || peer !== "fread");
  const open = { method: "open" };
  // This warms the page cache.
  const isSlow = timeLibrary(open, files).seconds > 1;
  const [theirs, own] = inTurns(
    Math.min(runs, isSlow ? 3 : 7),
    () => peers.map((peer) => PEERS[peer](files[0])),
    () => timeLibrary(open, files),
  );
  const command = spec.isSparse
    ? { method: "mcia", options: { components: 1, maxIterations: 1 } }
    : { method: "convert" };

  const ofPeers = peers.map((_, p) => median(theirs.map((turn) => turn[p])));
  const [ours, bytes] = [median(own), bytesOf(files)];
  const peer = peers.length > 0 ? Math.min(...ofPeers) : undefined;
  return {
    seconds: { ours, peer, floor: bytes / machine.bytes },
    cells: {
      File: spec.input.shape,
      MB: (bytes / 1e6).toFixed(0),
      "Library, s (best)": `${inSeconds(ours)} (${inSeconds(Math.min(...own.map((x) => x.seconds)))})`,
      "Peak MB": peakOf(own),
      "CLI, s": inSeconds(timeCli(command, files)),
      "Peers, s": peers.map((name, p) => `${name} ${inSeconds(ofPeers[p])}`).join(", "),
      Ratio: peer ? asRatio(peer / ours) : "",
    },
  };
}
