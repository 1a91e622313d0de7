/** At most `length` characters, ending in an ellipsis if any were dropped. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** A value as a message quotes it. */
export function quote(value: unknown, length = 80): string {
  return clip(JSON.stringify(value) ?? "nothing", length);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)}ms` : `${Number((ms / 1000).toFixed(1))}s`;
}

/** An id as a suggested command must spell it, so that pasting the command runs nothing else. */
export function shellWord(text: string): string {
  const word = /^\w[\w./:@~-]*$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
  return text.startsWith("-") ? `-- ${word}` : word;
}

/** Text from a model or a file may hold escape sequences that a terminal would obey. */
export function printable(text: string): string {
  return text.replaceAll(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
