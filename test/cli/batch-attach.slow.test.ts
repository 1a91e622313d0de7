import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { listWithoutMemos } from "../../src/temporal/listing.ts";
import { BATCH, batchOf } from "../helpers/batches.ts";
import { MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, jsonl } from "../helpers/fixtures.ts";

const MB = 1024 * 1024;
const fileOf = (start, bytes) => Buffer.concat([Buffer.from(start, "latin1"), randomBytes(bytes)]);
const content = [
  { type: "image", image: "{{input.picture}}" },
  { type: "file", data: "{{input.paper}}", mediaType: "application/pdf" },
];

test("a 5 MB picture and a PDF go through a repair, are stored once, and are paid for once", async () => {
  const batch = await batchOf(0, ({ raw }) => (raw.includes("rejected") ? VALID : MALFORMED), {
    changes: {
      prompt: undefined,
      messages: [{ role: "user", content }],
      limits: { deadline: "1m" },
    },
    embedded: true,
  });
  const [picture, paper] = [fileOf("\x89PNG", 5 * MB), fileOf("%PDF-", MB / 4)];
  const remote = "https://example.com/b.png";
  batch.write("a.png", picture);
  batch.write("a.pdf", paper);
  batch.write("b.pdf", "%PDF-1");
  batch.write(
    "items.jsonl",
    jsonl([
      { picture: "a.png", paper: "a.pdf" },
      { picture: remote, paper: "b.pdf" },
    ]),
  );
  const { temporal } = await client({ connection: undefined, home: batch.path("home") });
  expect(await batch.run(BATCH)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/items.jsonl:1: .*"a.png" .* --attach/),
  });
  const command = `${BATCH} --attach picture --attach paper --id pictures`;
  expect(await batch.run(command)).toMatchObject({ code: 0 });
  const sent = [picture, paper].map((bytes) => bytes.toString("base64"));
  const timesSent = (text) => batch.requests.filter(({ raw }) => raw.includes(text)).length;
  expect([...sent, remote].map(timesSent)).toEqual([2, 2, 2]);

  let stored = 0;
  for (const { workflowId } of await listWithoutMemos(temporal))
    stored += (await temporal.workflow.getHandle(workflowId).describe()).historySize;
  expect(stored / sent.join("").length).toBeCloseTo(1, 1);
  expect(batch.read("out.jsonl.batch.items")).toContain('{"picture":"a.png","paper":"a.pdf"}');

  rmSync(batch.path("out.jsonl"));
  expect([(await batch.run(command)).code, batch.requests.length]).toEqual([0, 4]);
  batch.write("b.pdf", "%PDF-2");
  expect([(await batch.run(command)).code, batch.requests.length]).toEqual([0, 6]);
  expect([batch.results().length, timesSent(sent[0])]).toEqual([2, 2]);
});
