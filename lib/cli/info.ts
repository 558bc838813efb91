import { cpus, release } from "node:os";
import { availableCores, availableMemory } from "../core/machine.js";
import { version } from "../core/package.js";
import { addon } from "../native/load.js";

export function systemInfo(): Record<string, string | number> {
  const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const glibc = report.header.glibcVersionRuntime;
  return {
    tensomics: version,
    node: process.versions.node,
    platform: `${process.platform}-${process.arch} ${release()}${glibc ? `, glibc ${glibc}` : ""}`,
    cpu: cpus()[0]?.model ?? "unknown",
    threads: availableCores(),
    memory: `${(availableMemory() / 1e9).toFixed(1)} GB`,
    ...blasInfo(),
  };
}

/** The rest is wanted most when the binary does not load. */
function blasInfo(): Record<string, string> {
  try {
    const { build, kernel } = addon().blasInfo({});
    return { blas: build, blasKernel: kernel };
  } catch (error) {
    return { blas: (error as Error).message };
  }
}
