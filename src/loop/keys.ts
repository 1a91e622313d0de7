/** Services commonly allow 255 characters. */
const LONGEST_PREFIX = 200;

/** A key that is stable, unique to the call and safe in a header, whatever the operation's id. */
export function idempotencyKey(operation: string, name: string): string {
  const prefix = escapeKey(operation, /[^\w./:@~-]/g);
  if (prefix.length <= LONGEST_PREFIX) return `${prefix}/${name}`;
  return `${prefix.slice(0, LONGEST_PREFIX)}~${fnv1a(prefix)}/${name}`;
}

export function escapeKey(text: string, unsafe: RegExp): string {
  return text.replaceAll(unsafe, (char) => `%${char.charCodeAt(0).toString(16)};`);
}

/** The workflow sandbox has no `crypto`. */
function fnv1a(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const char of text) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(char.charCodeAt(0))) * 0x100000001b3n);
  }
  return hash.toString(16);
}
