import picomatch from "picomatch";
import { z } from "zod";
import type { Violation } from "../../validation/policy.ts";
import type { planSchema } from "../definition-schema.ts";
import type { Bounds } from "./bounds.ts";
import { leavesRoot, type Repository } from "./repository.ts";

const text = z.string().min(1);

export const planValueSchema = z.object({
  summary: text,
  expected_files: z.array(text).min(1).describe("Every file that the plan adds or changes."),
  tests: z
    .array(text)
    .describe("Test files that exist, or new ones that are also in expected_files."),
  evidence: z
    .array(z.object({ path: z.string(), quote: z.string(), claim: text }))
    .describe("Exact quotes from existing files, each with what it shows."),
  acceptance_checks: z
    .array(z.object({ criterion: z.string(), check: z.string() }))
    .describe("Each acceptance criterion, word for word, with how it will be checked."),
});

export type Plan = z.infer<typeof planValueSchema>;
export type PlanSettings = z.infer<typeof planSchema>;

/** A repository with the bounds that a task and its input set on it. */
export class Project {
  readonly bounds: Bounds;
  readonly repository: Repository;
  private readonly scopes: ((path: string) => boolean)[];
  readonly forbids: (path: string) => boolean;

  constructor(repository: Repository, bounds: Bounds) {
    this.bounds = bounds;
    this.repository = repository;
    this.scopes = bounds.scopes.map((globs) => matcher(globs, false));
    this.forbids = matcher(bounds.forbidden, true);
  }

  /** The scope in words. */
  get scope(): string {
    return this.bounds.scopes.map((globs) => globs.join(", ")).join(", and within that ");
  }

  inScope(path: string): boolean {
    return !leavesRoot(path) && !path.includes("*") && this.scopes.every((each) => each(path));
  }

  /** The first `most` tracked files that are `wanted` and not forbidden. */
  async files(most: number, wanted = (_path: string) => true): Promise<string[]> {
    const found: string[] = [];
    for (const path of (await this.repository.listing()).files)
      if (wanted(path) && !this.forbids(path) && found.push(path) === most) break;
    return found;
  }

  /** The policy stop for naming a forbidden path, directly or through a link. */
  async violationFor(given: string, at: string): Promise<Violation | undefined> {
    const path = this.fileOf(given);
    if (!this.forbids(path) && !this.forbids((await this.repository.resolve(path)) ?? path))
      return undefined;
    const hint = `Plan without touching ${this.bounds.forbidden.join(", ")}`;
    return { code: "forbidden_path", message: `The task forbids ${path}.`, path: at, hint };
  }

  /** The file that a path names. pytest adds `::test_name`. */
  fileOf(given: string): string {
    return this.repository.normalize(given.split("::")[0]!);
  }
}

/**
 * A glob that names a folder covers what is in it, and one that begins `!` is an exception. `wide`
 * errs towards matching: in any letter case, as some file systems do, and a bare name at any depth.
 */
function matcher(globs: string[], wide: boolean): (path: string) => boolean {
  const expand = (glob: string) => {
    const bare = glob.replaceAll(/^\.?\/|\/$|^\.$/g, "") || "**";
    const anchored = wide && !glob.replace(/\/$/, "").includes("/") ? `**/${bare}` : bare;
    return [anchored, `${anchored}/**`];
  };
  const ignore = globs
    .filter((glob) => glob.startsWith("!"))
    .flatMap((glob) => expand(glob.slice(1)));
  const wanted = globs.filter((glob) => !glob.startsWith("!")).flatMap(expand);
  const match = picomatch(wanted, { dot: true, nocase: wide, ignore });
  return (path) => match(path);
}
