/* Checks the installed package against R's values, for processors that the test runner cannot use. */

import { ok } from "node:assert";
import { readFileSync } from "node:fs";
import { openDataset, tica } from "tensomics";

const { threeBlocks } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const dataset = await openDataset({ ...threeBlocks.blocks });
const variants = { fobi: { algorithm: "fobi" }, jade: { band: "full" }, band2: { band: 2 } };

for (const [name, options] of Object.entries(variants)) {
  const { scores } = await tica(dataset, { components: 5, normalize: "none", ...options });
  // Sorted magnitudes are the same for any sign and order of the components.
  const [ours, theirs] = [scores.data, threeBlocks[name].mixing[1].flat()].map((values) =>
    Float64Array.from(values, Math.abs).sort(),
  );
  ok(
    theirs.every((value, i) => Math.abs(ours[i] - value) < 1e-6 * theirs.at(-1)),
    `${name} differs from R`,
  );
}
