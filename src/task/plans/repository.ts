import { readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { outputOf } from "../../support/command.ts";
import { TestIndex } from "./related-tests.ts";

const MAX_FILE_BYTES = 5 * 1024 * 1024;

interface Listing {
  /** Paths from the root, with `/`, that git tracks and does not ignore. */
  files: Set<string>;
  tests: TestIndex;
}

/** A read-only view of the tracked files under a folder. */
export class Repository {
  private readonly root: string;
  private indexPath?: string;
  private cached?: { stamp: string; listing: Promise<Listing> };

  constructor(root: string) {
    this.root = root;
  }

  /** A path as the listing spells it. One that leaves the root begins with `..`. */
  normalize(path: string): string {
    const given = path.trim().replaceAll("\\", "/");
    const fromRoot = isAbsolute(given) ? relative(this.root, given).replaceAll(sep, "/") : given;
    return posix.normalize(fromRoot).replace(/\/$/, "");
  }

  /** Listed again only when git's index has changed. */
  async listing(): Promise<Listing> {
    this.indexPath ??= resolve(
      this.root,
      (await this.git("rev-parse", "--git-path", "index")).trim(),
    );
    const index = await stat(this.indexPath).catch(() => undefined);
    const stamp = `${index?.ino} ${index?.mtimeMs} ${index?.size}`;
    if (this.cached?.stamp !== stamp) this.cached = { stamp, listing: this.list() };
    return this.cached.listing.catch((error: unknown) => {
      this.cached = undefined;
      throw error;
    });
  }

  /** Where a tracked path really leads, if that too is a tracked file under the root. */
  async resolve(path: string): Promise<string | undefined> {
    const { files } = await this.listing();
    if (!files.has(path)) return undefined;
    const real = await realpath(join(this.root, path)).catch(() => undefined);
    const target = real && relative(await realpath(this.root), real).replaceAll(sep, "/");
    return target && files.has(target) ? target : undefined;
  }

  /** The text of a tracked file, unless it is no text file or is over 5 MB. */
  async read(file: string): Promise<string | undefined> {
    const resolved = await this.resolve(file);
    if (resolved === undefined) return undefined;
    const path = join(this.root, resolved);
    const info = await stat(path);
    if (!info.isFile() || info.size > MAX_FILE_BYTES) return undefined;
    const text = await readFile(path, "utf8");
    return text.includes("\0") ? undefined : text;
  }

  private async list(): Promise<Listing> {
    const [tracked, ignored] = await Promise.all([
      this.git("ls-files", "-z"),
      this.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"),
    ]);
    const files = new Set(tracked.split("\0"));
    for (const path of ignored.split("\0")) files.delete(path);
    return { files, tests: new TestIndex(files) };
  }

  /** A repository's own config could name a program as its file monitor. */
  private git(...args: string[]): Promise<string> {
    return outputOf("git", ["-c", "core.fsmonitor=false", ...args], { cwd: this.root });
  }
}

export const leavesRoot = (path: string) => path === ".." || path.startsWith("../");
