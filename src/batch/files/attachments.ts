// Only the command reads the files that an input names. A worker gets their bytes, and never a path.
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { getMimeType } from "hono/utils/mime";
import { MAX_REQUEST_BYTES } from "../../contract/sizes.ts";
import { codeOf, messageOf, UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import { mediaTypeOfBytes } from "../../support/media-types.ts";
import { quote } from "../../support/text.ts";
import { missingField } from "../../task/fields.ts";

/** Base64 takes four bytes for three. */
const MAX_FILE_BYTES = (MAX_REQUEST_BYTES * 3) / 4;

/** An input in which each of these fields has a data URL in place of a path, which starts from `folder`. */
export async function attachFiles(
  input: unknown,
  fields: string[],
  folder: string,
): Promise<unknown> {
  const attached = isObject(input) ? { ...input } : {};
  const keys = Object.keys(attached);
  for (const field of fields) {
    const alike = (key: string) => key.toLowerCase() === field.toLowerCase();
    const key = keys.includes(field) ? field : keys.find(alike);
    if (key === undefined) throw missingField(input, field);
    attached[key] = await attachCell(attached[key], folder);
  }
  return fields.length > 0 ? attached : input;
}

async function attachCell(cell: unknown, folder: string): Promise<unknown> {
  if (Array.isArray(cell)) return Promise.all(cell.map((each) => attachCell(each, folder)));
  if (cell === null || cell === "") return cell;
  if (typeof cell !== "string") throw new UsageError(`${quote(cell)} is not a path or a URL`);
  return /^(https?:\/\/|data:)/i.test(cell) ? cell : dataUrlOf(resolve(folder, cell.trim()));
}

async function dataUrlOf(path: string): Promise<string> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_FILE_BYTES)
      throw new Error(
        `it has ${stats.size} bytes, and a request's limit of 20 MB holds a file of at most 15 MB; pass a URL instead`,
      );
    const bytes = await readFile(path);
    return `data:${mediaTypeOf(path, bytes)};base64,${bytes.toString("base64")}`;
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UsageError(`cannot attach ${path}: ${cause}`);
  }
}

/** Pictures are often misnamed, and providers refuse one whose stated type is not its own. */
function mediaTypeOf(path: string, bytes: Buffer): string {
  const type = mediaTypeOfBytes(bytes) ?? getMimeType(path.toLowerCase())?.split(";")[0];
  if (!type) throw new Error("neither its content nor its extension says what type of file it is");
  return type;
}
