/** Whether reading `literal` as `number` would turn it into a different whole number or infinity. */
export function isRounded(literal: string, number: number): boolean {
  if (!Number.isFinite(number)) return true;
  if (!Number.isInteger(number) || (literal.length < 16 && !/e/i.test(literal))) return false;
  return significantDigits(literal) !== significantDigits(number.toExponential());
}

function significantDigits(literal: string): string {
  const digits = literal.split(/e/i)[0]!.replaceAll(/\D/g, "");
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? "";
}
