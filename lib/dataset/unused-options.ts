import { InputError } from "../core/errors.js";
import { isRecord } from "../core/options.js";
import { optionName, quoted } from "../core/words.js";
import { type ReadOption, readOptions } from "../formats/read-options.js";
import type { Block } from "./dataset.js";

/** Refuses a reading option that did nothing. One that is given for all blocks need only serve one. */
export function assertOptionsUsed(
  blocks: readonly Block[],
  settings: Readonly<Partial<Record<ReadOption, unknown>>>,
): void {
  for (const block of blocks) assertOriented(block);
  for (const option of Object.keys(readOptions.entries) as ReadOption[]) {
    if (option === "orientation") continue;
    const given = blocks.filter(({ options }) => [options[option] ?? []].flat().length > 0);
    const groups = isRecord(settings[option]) ? given.map((block) => [block]) : [given];
    for (const group of groups) if (group.length > 0) assertUsed(option, group);
  }
}

function assertUsed(option: ReadOption, blocks: readonly Block[]): void {
  const [{ options, place, format }] = blocks;
  const where = blocks.length === 1 ? place : {};
  if (!blocks.some(({ takes }) => takes.includes(option))) {
    throw new InputError(
      "INVALID_OPTION",
      `${optionName(option)} does not apply to this form of input (${format}).`,
      "Leave it out.",
      where,
    );
  }
  const columns = option === "ignoreColumns" || option === "dataColumns" ? options[option] : [];
  const absent = columns?.find(
    (name) => !blocks.some(({ namedColumns }) => namedColumns?.includes(name.toLowerCase())),
  );
  if (absent === undefined) return;
  throw new InputError(
    "INVALID_OPTION",
    `${optionName(option)} names ${quoted(absent)}, which is no column.`,
    "Spell it as the header does.",
    where,
  );
}

function assertOriented({ options, orientation = "features-in-rows", format, place }: Block): void {
  if ((options.orientation ?? orientation) === orientation) return;
  throw new InputError(
    "INVALID_OPTION",
    `This form of input (${format}) is read only with ${orientation.replaceAll("-", " ")}.`,
    `Transpose it, or give ${optionName("orientation")} only for the other blocks.`,
    place,
  );
}
