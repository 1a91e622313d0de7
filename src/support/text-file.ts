import { createReadStream, createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UsageError } from "./errors.ts";

/** A file that can be read more than once, under the name that messages give it. */
export interface Source {
  path: string;
  name: string;
}

/** `-` is standard input, which is kept in a temporary file until the process ends. */
export async function openSource(path: string): Promise<Source> {
  if (path !== "-" && !path.startsWith("/dev/")) return { path, name: path };
  const folder = mkdtempSync(join(tmpdir(), "mendloop-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  await pipeline(
    path === "-" ? process.stdin : createReadStream(path),
    createWriteStream(join(folder, "input")),
  );
  return { path: join(folder, "input"), name: path === "-" ? "stdin" : path };
}

/** A file's text in pieces, without any byte-order mark. */
export async function* readText({ path, name }: Source): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const bytes of createReadStream(path))
      yield decoder.decode(bytes as Buffer, { stream: true });
    decoder.decode();
  } catch (error) {
    const notUtf8 = codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA";
    throw new UsageError(
      `${name}: ${notUtf8 ? "the file is not UTF-8 text; save it as UTF-8" : messageOf(error)}`,
    );
  }
}

export async function readAll(source: Source): Promise<string> {
  let text = "";
  for await (const piece of readText(source)) text += piece;
  return text;
}

/** The first 64 KB or so. */
export async function readStart(source: Source): Promise<string> {
  for await (const piece of readText(source)) return piece;
  return "";
}

/** The lines that are not blank, numbered from 1. `ended` is false for a last line with no newline. */
export async function* readLines(
  source: Source,
): AsyncGenerator<{ text: string; line: number; ended: boolean }> {
  let rest = "";
  let line = 0;
  for await (const piece of readText(source)) {
    const parts = piece.split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop()!;
    for (const text of parts) if (++line && text.trim()) yield { text, line, ended: true };
  }
  if (rest.trim()) yield { text: rest, line: line + 1, ended: false };
}
