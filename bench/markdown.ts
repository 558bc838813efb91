import { readFileSync, writeFileSync } from "node:fs";

export function markdown(rows: readonly Readonly<Record<string, string>>[]): string {
  const [fullest] = rows.toSorted((a, b) => Object.keys(b).length - Object.keys(a).length);
  const titles = Object.keys(fullest);
  return [titles, titles.map(() => "---"), ...rows.map((row) => titles.map((t) => row[t] ?? ""))]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** Replaces what stands between `<!-- NAME -->` and `<!-- end -->`. The prose around it stays. */
export function replaceParts(file: string, parts: Readonly<Record<string, string>>): void {
  const page = readFileSync(file, "utf8").replace(
    /<!-- (\w+) -->\n.*?<!-- end -->/gs,
    (old, name) => (parts[name] ? `<!-- ${name} -->\n\n${parts[name]}\n\n<!-- end -->` : old),
  );
  writeFileSync(file, page);
}

/** The rows of the table that `replaceParts` wrote there. */
export function rowsOfPart(file: string, name: string): Record<string, string>[] {
  const part = readFileSync(file, "utf8").split(`<!-- ${name} -->`)[1].split("<!-- end -->")[0];
  const [titles, , ...rows] = part
    .trim()
    .split("\n")
    .map((line) => line.slice(2, -2).split(" | "));
  return rows.map((cells) => Object.fromEntries(titles.map((title, c) => [title, cells[c]])));
}
