import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { readItems } from "../../../src/batch/files/items.ts";
import { collect, jsonl, workspace } from "../../helpers/fixtures.ts";

const JPEG = Buffer.from([0xff, 0xd8, 0xff, 0xe0]);

async function attach(row) {
  const { path } = workspace({
    "set/items.jsonl": jsonl([{ Picture: "" }, row]),
    "set/in/misnamed.png": JPEG,
    "set/notes.TXT": "hi",
    "set/id_rsa": "secret",
    "set/huge.pdf": "",
  });
  truncateSync(path("set/huge.pdf"), 2 ** 32);
  const items = path("set/items.jsonl");
  return (await collect(readItems({ path: items, name: items, attach: ["picture"] })))[1].input;
}

test.each([
  ["in/misnamed.png", "data:image/jpeg;base64,/9j/4A=="],
  [
    ["notes.TXT", "data:,x"],
    ["data:text/plain;base64,aGk=", "data:,x"],
  ],
  ["https://example.com/a.png", "https://example.com/a.png"],
])("the cell %j becomes %j, and no other does", async (cell, url) => {
  expect(await attach({ Picture: cell, other: "notes.TXT" })).toEqual({
    Picture: url,
    other: "notes.TXT",
  });
});

test.each([
  [
    { picture: "absent.png" },
    /jsonl:2: --attach: cannot attach .*absent.png: there is no such file/,
  ],
  [{ picture: "in" }, /not a regular file/],
  [{ picture: "huge.pdf" }, /limit of 20 MB/],
  [{ picture: "id_rsa" }, /what type of file/],
  [{ picture: 5 }, /not a path/],
  [{ image: "notes.TXT" }, /no field "picture"/],
])("the row %j is refused", async (row, message) => {
  await expect(attach(row)).rejects.toThrow(message);
});
