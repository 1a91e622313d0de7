import fc from "fast-check";
import { expect, test } from "vitest";
import { fromPieces, toPieces } from "../../src/temporal/overlap.ts";

const SEED = { seed: 17, numRuns: 200 };
const overTheWire = (pieces) => JSON.parse(Buffer.from(JSON.stringify(pieces)).toString());
const chunk = fc
  .tuple(fc.string({ unit: "binary" }), fc.nat(200))
  .map(([text, times]) => text.repeat(times));

test("any text comes back whole, however it cuts up and repeats its base", () => {
  const cuts = fc.array(fc.tuple(fc.nat(5000), fc.nat(5000), chunk), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(chunk), cuts, (chunks, stretches) => {
      const base = chunks.join("");
      const text = stretches.map(([at, length, own]) => base.slice(at, at + length) + own).join("");
      expect(fromPieces(overTheWire(toPieces(text, base)), base)).toBe(text);
    }),
    SEED,
  );
});

test("a shared stretch of 5 KB is not repeated, wherever it lies in either text", () => {
  const base = Array.from({ length: 4000 }, (_, index) => (index * 7919).toString(36)).join();
  fc.assert(
    fc.property(fc.nat(10_000), fc.nat(300), (at, before) => {
      const text = `${"!".repeat(before)}${base.slice(at, at + 5000)}?`;
      expect(toPieces(text, base)).toEqual(["!".repeat(before), [at, at + 5000], "?"]);
    }),
    SEED,
  );
});
