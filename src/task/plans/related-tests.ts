// The usual places of tests in TypeScript, JavaScript, Python and Go projects.
import { posix } from "node:path";

const MAX_RELATED = 20;
const TEST_NAME =
  /(^|\/)(test_[^/]*\.py|tests?\.py|[^/]*[._-](test|spec)(-d)?\.\w+|[^/]*Tests?\.\w+)$/;
const TEST_FOLDER =
  /(^|\/)(tests?|__tests__|specs?|e2e)\/.*\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|sh)$/;
const SUPPORT = /(^|\/)(conftest|__init__)\.py$|(^|\/)(fixtures|testdata)\//;
/** Names that stand for their folder. */
const FOLDER_NAMES = /^(index|__init__|main|tests?)$/;

export function isTestPath(path: string): boolean {
  return TEST_NAME.test(path) || (TEST_FOLDER.test(path) && !SUPPORT.test(path));
}

export class TestIndex {
  private readonly files: Iterable<string>;
  private bySubject?: Map<string, string[]>;

  constructor(files: Iterable<string>) {
    this.files = files;
  }

  /** The tests of a file, nearest first. The file need not exist. */
  relatedTo(path: string, allowed: (test: string) => boolean): string[] {
    const index = (this.bySubject ??= this.build());
    const folders = new Set(posix.dirname(path).split("/"));
    const nearness = (test: string) => {
      const own = posix.dirname(test).split("/");
      const shared = own.filter((folder) => folders.has(folder)).length;
      return (nameOf(test) === nameOf(path) ? 100 : 0) + shared - (own.length - shared) / 10;
    };
    return [...new Set(subjectsOf(path, true).flatMap((subject) => index.get(subject) ?? []))]
      .filter(allowed)
      .map((test) => ({ test, score: nearness(test) }))
      .toSorted((a, b) => b.score - a.score)
      .slice(0, MAX_RELATED)
      .map(({ test }) => test);
  }

  private build(): Map<string, string[]> {
    const index = new Map<string, string[]>();
    for (const path of this.files) {
      if (!isTestPath(path)) continue;
      for (const subject of subjectsOf(path, false)) {
        if (!index.get(subject)?.push(path)) index.set(subject, [path]);
      }
    }
    return index;
  }
}

/** A file's name without its extension or any mark of being a test. */
function nameOf(path: string): string {
  return posix
    .basename(path)
    .split(".")[0]!
    .replace(/^test_|[_-](test|spec)$/, "");
}

/** What a file is about. A test and the file that it tests share a subject. */
function subjectsOf(path: string, asking: boolean): string[] {
  const folder = posix.dirname(path);
  // A Go test belongs to its whole package.
  if (path.endsWith(".go")) return [`go ${folder}`];
  const extension = posix.extname(path);
  const language = /^\.([cm]?[jt]sx?|vue|svelte)$/.test(extension) ? "js" : extension;
  const name = nameOf(path);
  const parent = posix.basename(folder.replace(/\/(__tests__|tests?)$/, ""));
  const names = FOLDER_NAMES.test(name) ? [parent, `${parent}/${name}`] : [name];
  const subjects = names.map((each) => `${language} ${each.toLowerCase().replaceAll(/[_-]/g, "")}`);
  if (/^(index|main)$/.test(name)) subjects.push(`${language} ${name}`);
  // A Django app keeps all its tests in one tests.py.
  if (language === ".py" && (asking || name === "tests")) subjects.push(`app ${folder}`);
  return subjects;
}
