/* What a command, or an untidy input, costs beyond the plain fit. */

import { filesOf, genome, type Input, namedGenome, reshaped } from "../inputs.js";
import { asPercent, inSeconds, type Measurement, type Suite } from "../suite.js";
import {
  asPublished,
  type Call,
  inTurns,
  median,
  timeCli,
  timeCommand,
  timeLibrary,
  timeProcess,
} from "../timing.js";

const fobi: Call = asPublished({ method: "tica" });

function row(work: string, seconds: number, beside: string, base: number): Measurement {
  return {
    cells: {
      Work: work,
      "Time, s": inSeconds(seconds),
      Beside: beside,
      "Its time, s": inSeconds(base),
      More: `${inSeconds(seconds - base)} s, ${asPercent(seconds / base - 1)}`,
    },
  };
}

function untidy(work: string, input: Input, plain: Input, options = {}): Suite[string] {
  return async ({ runs }) => {
    const [files, plainFiles] = [await filesOf(input), await filesOf(plain)];
    const [own, base] = inTurns(
      // The first turn warms the page cache.
      1 + 2 * runs,
      () => timeLibrary(asPublished({ method: "tica", options }), files),
      () => timeLibrary(fobi, plainFiles),
    ).map((timings) => median(timings.slice(1)));
    return row(work, own, plain === genome ? "The plain fit" : "IDs in one order", base);
  };
}

export const overheads: Suite = {
  async help({ runs }) {
    const [help, bare] = inTurns(
      3 * runs,
      () => timeCommand({ method: "--help" }, []),
      () => timeProcess(process.execPath, "--eval", "0"),
    );
    return row("`tensomics --help`", median(help), "Bare Node", median(bare));
  },
  async command({ runs }) {
    const files = await filesOf(namedGenome);
    const [cli, library] = inTurns(
      runs,
      () => timeCli(fobi, files),
      () => timeLibrary(fobi, files),
    );
    return row("The whole command, with IDs", median(cli), "The library", median(library));
  },
  "extra-missing": untidy("1% missing", reshaped(genome, "missing"), genome),
  "extra-shuffled": untidy("Shuffled IDs", reshaped(genome, "shuffled"), namedGenome),
  "extra-standardized": untidy("Standardising", genome, genome, { normalize: "standardize" }),
};
