import { expect, test } from "vitest";
import { inLargePieces } from "../../src/support/pieces.ts";

test("short texts are joined, and none that came before an error is lost", async () => {
  async function* texts() {
    for (let count = 0; count < 1000; count += 1) yield "x".repeat(100);
    throw new Error("a bad row");
  }
  const lengths = [];
  const reading = async () => {
    for await (const piece of inLargePieces(texts())) lengths.push(piece.length);
  };
  await expect(reading()).rejects.toThrow("a bad row");
  expect(lengths).toEqual([65_600, 34_400]);
});
