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
