/** 447259 as "447,259". */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 sample", "152 samples". */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Quoted, with control characters escaped, so that it is safe on a terminal. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}

/** The first few, quoted. */
export function examples(texts: readonly string[], most = 3): string {
  return texts.slice(0, most).map(quoted).join(", ") + (texts.length > most ? ", …" : "");
}

export function percent(fraction: number, digits = 0): string {
  return `${(100 * fraction).toFixed(digits)}%`;
}

/** "maxMissing" as "--max-missing". */
export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** An option as both the library and the CLI spell it. */
export function optionName(option: string): string {
  return `\`${option}\` (${flagOf(option)})`;
}

/** "a", "a and b", "a, b and c". */
export function listed(items: readonly string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** Three digits at most: "0.0123", "4.31e-12", "1,234". */
export function brief(value: number): string {
  if (!Number.isFinite(value)) return value > 0 ? "∞" : value < 0 ? "−∞" : "";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e9)) return value.toExponential(1);
  return size < 1000 ? `${Number(value.toPrecision(3))}` : grouped(Math.round(value));
}

/** A user's text on one line, with nothing in it that a terminal or an XML parser would act on. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\ufffe\uffff]+/gu, " ");
}

/** "512 MB", "1.25 GB". */
export function inBytes(bytes: number): string {
  return bytes < 1e9 ? `${brief(bytes / 1e6)} MB` : `${brief(bytes / 1e9)} GB`;
}

/** Where the names have this one: as it is spelled, or else in any case. −1 if nowhere. */
export function placeOfName(given: string, names: readonly string[]): number {
  const isAlike = (name: string): boolean => name.toLowerCase() === given.trim().toLowerCase();
  return names.includes(given) ? names.indexOf(given) : names.findIndex(isAlike);
}
