/* Transforms a block's values, once, into a storage of their own. */

import { InputError } from "../core/errors.js";
import type { Run } from "../core/run.js";
import { optionName } from "../core/words.js";
import { isSparse, readView, rowRange } from "../native/storage.js";
import type { Block, DepthReference } from "./dataset.js";
import { viewOfBlock } from "./dataset.js";
import type { ValueMap } from "./depth.js";
import { allowsForDepth, depthMap } from "./depth.js";
import type { Transform } from "./options.js";
import { denseFrom, sparseFrom, withStorage } from "./rewrite.js";
import { chooseTransform } from "./transform-choice.js";

/** Beta values are kept this far from 0 and 1, whose M-values would be infinite. */
const BETA_MARGIN = 0.001;

const OF_EACH_VALUE = {
  "m-values": (x: number): number => {
    const beta = Math.min(Math.max(x, BETA_MARGIN), 1 - BETA_MARGIN);
    return Math.log2(beta / (1 - beta));
  },
  log1p: Math.log1p,
  log2: (x: number): number => (x === 0 ? Number.NaN : Math.log2(x)),
};

interface Domain {
  readonly range: string;
  readonly refuses: (x: number) => boolean;
}

const NOT_NEGATIVE: Domain = { range: "from 0 up", refuses: (x) => x < 0 };
const DOMAINS: Partial<Record<Transform, Domain>> = {
  "m-values": { range: "from 0 to 1", refuses: (x) => x < 0 || x > 1 },
  log1p: { range: "above −1", refuses: (x) => x <= -1 },
};

export async function transformed(
  block: Block,
  asked: Transform | undefined,
  run: Run,
): Promise<Block> {
  const { transform, warning, dependsOnValues } = await chooseTransform(block, asked, run.quiet());
  return {
    ...(await applied(block, transform, undefined, run)),
    askedTransform: asked,
    ...((dependsOnValues || allowsForDepth(transform)) && { untransformed: block }),
    ...(transform === "m-values" && { betas: block }),
    warnings: warning ? [...block.warnings, warning] : block.warnings,
  };
}

/** New data gets the training data's transform, unless the user has asked for one that leaves no doubt. */
export async function transformedAsFitted(
  block: Block,
  { transform = "none", depthReference }: Pick<Block, "transform" | "depthReference">,
  run: Run,
): Promise<Block> {
  const { askedTransform, untransformed } = block;
  if (askedTransform && !(untransformed && transform !== "none")) return block;
  return applied(untransformed ?? block, transform, depthReference, run);
}

async function applied(
  block: Block,
  transform: Transform,
  fitted: DepthReference | undefined,
  given: Run,
): Promise<Block> {
  if (transform === "none") return { ...block, transform };
  const run = given.stage(`transforming ${block.name}`);
  const { apply, reference }: { apply: ValueMap; reference?: DepthReference } = allowsForDepth(
    transform,
  )
    ? await depthMap(block, transform, fitted, run.quiet())
    : { apply: OF_EACH_VALUE[transform] };
  const { range, refuses } = DOMAINS[transform] ?? NOT_NEGATIVE;
  const refuse = (x: number, feature: number, sample: number): InputError =>
    new InputError(
      "INVALID_OPTION",
      `${transform} needs values ${range}, and this is ${x}.`,
      `If the block is transformed already, set ${optionName("transform")} to "none" for it.`,
      {
        ...block.place,
        feature: block.features.ids.at(feature),
        sample: block.samples.ids.at(sample),
      },
    );

  const view = viewOfBlock(block);
  const [rows, columns] = [block.features.ids.length, block.samples.ids.length];
  const staysSparse =
    isSparse(block.storage) && (transform === "log1p" || transform === "log-cp10k");
  const storage = staysSparse
    ? await sparseFrom(block, undefined, undefined, run, (x, i, j) => {
        if (refuses(x)) throw refuse(x, i, j);
        return apply(x, j);
      })
    : await denseFrom(block, rows, columns, run, async (first, count) => {
        const { data } = await readView(rowRange(view, first, count), run.quiet());
        for (let i = 0, at = 0; i < count; i++) {
          for (let j = 0; j < columns; j++, at++) {
            if (refuses(data[at])) throw refuse(data[at], first + i, j);
            data[at] = apply(data[at], j);
          }
        }
        return data;
      });
  run.report(1);
  return { ...withStorage(block, storage), transform, depthReference: reference };
}
