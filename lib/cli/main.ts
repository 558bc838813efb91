#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { codeOf, InputError, TensomicsError } from "../core/errors.js";
import { version } from "../core/package.js";
import { controlsOf, type RunOptions } from "../core/run.js";
import { isStaging } from "../core/staging.js";
import type { CommandSpec } from "./command.js";
import { commands } from "./commands.js";
import { addFlags } from "./flags.js";
import { jsonOutput, textOutput } from "./output.js";

const EXIT = { failure: 1, badInput: 2 };

// Known before parsing, so that a parsing error is JSON too.
const output = process.argv.includes("--json") ? jsonOutput() : textOutput();
const interruption = new AbortController();

function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  tensomics ${example}`.trimEnd()).join("\n")}`;
}

/** An empty shell variable would otherwise turn the next flag into a folder. */
function toDestination(text: string): string {
  if (text.startsWith("--")) throw new InvalidArgumentError("A path is missing before it.");
  return text;
}

function addCommand(program: Command, name: string, spec: CommandSpec): void {
  const command = program
    .command(name)
    .description(spec.summary)
    .helpGroup(spec.group ?? "Commands:");
  for (const operand of spec.operands ?? []) command.argument(...operand);
  if (spec.out) {
    const [placeholder, help, need] = spec.out;
    command.addOption(
      new Option(`--out ${placeholder}`, help)
        .argParser(toDestination)
        .makeOptionMandatory(need === "required"),
    );
  }
  addFlags(command, ...spec.schemas);

  command
    .option("--json", "print one JSON document, with progress and errors as JSON lines on stderr")
    .addHelpText("after", examplesText(spec.examples))
    .action(async () => {
      const flags = command.opts<{ out: string } & RunOptions>();
      const { signal } = interruption;
      const controls = { ...controlsOf(flags), signal, onProgress: output.progress };
      output.succeed(await spec.run({ operands: command.args, flags, controls }));
    });
}

function buildProgram(): Command {
  const program = new Command("tensomics")
    .description("Finds the sources of variation shared by tissues or omic layers.")
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", examplesText(Object.values(commands).map(({ examples }) => examples[0])));
  for (const [name, spec] of Object.entries(commands)) addCommand(program, name, spec);
  return program;
}

function usageError({ code, message }: CommanderError): InputError {
  const problem = message
    .replace(/^error: (.)/, (_, first) => first.toUpperCase())
    .replace("\n", " ");
  const command = Object.hasOwn(commands, process.argv[2]) ? ` ${process.argv[2]}` : "";
  return new InputError(
    code === "commander.unknownOption" ? "UNKNOWN_OPTION" : "INVALID_ARGUMENT",
    problem.replace(/[^.)]$/, "$&."),
    `See \`tensomics${command} --help\`.`,
  );
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) {
    // The help or the version has been printed.
    if (error.exitCode === 0) return 0;
    if (error.code !== "commander.help") output.fail(usageError(error));
    return EXIT.badInput;
  }
  output.fail(error);
  return error instanceof InputError ? EXIT.badInput : EXIT.failure;
}

/** Ends by the signal itself, as shells expect, and without waiting for a step that cannot stop. */
function endBy(signal: NodeJS.Signals): void {
  output.fail(interruption.signal.reason);
  process.kill(process.pid, signal);
}

let interruptedBy: NodeJS.Signals | undefined;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.once(signal, () => {
    interruptedBy = signal;
    interruption.abort(
      new TensomicsError("INTERRUPTED", `Stopped by ${signal}.`, "No partial output is left."),
    );
    if (!isStaging()) endBy(signal);
  });
}
// A reader such as `head` may leave before we have finished, and a terminal may hang up.
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  if (codeOf(error) === "EPIPE") return;
  const problem = `Standard output failed: ${error.message}.`;
  process.exitCode = exitCodeFor(new TensomicsError("WRITE_FAILED", problem, "Send it elsewhere."));
});

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (interruptedBy) endBy(interruptedBy);
  else process.exitCode = exitCodeFor(error);
}
