// Finding the values of this process's secret variables in text.

export interface Secret {
  /** What stands in its place: the variable's name, in brackets. */
  marker: string;
  pattern: RegExp | string;
}

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
const SECRET_SHAPE = /\b(Bearer\s+[\w.~+/=-]{8,}|sk-[\w*-]{8,})/g;
/** A pattern for a whole certificate would be too large to compile. */
const LONGEST_PATTERN = 512;

/** The longest come first, so that one secret inside another leaves no part of that one behind. */
export function secretsWhere(
  mayBeSecret: (name: string) => boolean,
  isSecret: (name: string, value: string) => boolean,
): Secret[] {
  return Object.keys(process.env)
    .filter(mayBeSecret)
    .map((name) => ({ name, value: process.env[name]!.trim() }))
    .filter(({ name, value }) => value !== "" && isSecret(name, value))
    .toSorted((one, other) => other.value.length - one.value.length)
    .map(({ name, value }) => ({ marker: `[${name}]`, pattern: spellingsOf(value) }));
}

export function withoutSecrets(text: string, secrets: Secret[]): string {
  return secrets.reduce(
    (rest, { pattern, marker }) => rest.replaceAll(pattern, () => marker),
    text,
  );
}

/** For errors and other diagnostics, where hiding too much does no harm. Redact first, then clip. */
export function redactDiagnostic(text: string, named: (string | undefined)[] = []): string {
  const secrets = secretsWhere(
    (name) => named.includes(name) || SECRET_NAME.test(name),
    (name, value) => named.includes(name) || value.length >= 12,
  );
  return withoutSecrets(text, secrets).replaceAll(SECRET_SHAPE, "[redacted]");
}

/** As it is, or with any of its characters escaped for JSON or for a URL. */
function spellingsOf(value: string): RegExp | string {
  if (value.length > LONGEST_PATTERN) return value;
  const eitherCase = (hex: string) => hex.replaceAll(/[a-f]/g, (d) => `[${d}${d.toUpperCase()}]`);
  const characters = value.split("").map((character) => {
    const hex = character.charCodeAt(0).toString(16).padStart(4, "0");
    const itself = `${/["/\\]/.test(character) ? "\\\\?" : ""}\\u${hex}`;
    return `(?:${itself}|\\\\u${eitherCase(hex)}|%${eitherCase(hex.slice(2))})`;
  });
  return new RegExp(characters.join(""), "g");
}
