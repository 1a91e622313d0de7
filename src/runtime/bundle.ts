import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { WorkflowBundle } from "@temporalio/worker";
import writeFileAtomic from "write-file-atomic";
import { cacheDirectory } from "../support/paths.ts";
import { bundleWorkflowCode, DefaultLogger, sdkVersion } from "../temporal/sdk.ts";

/** Workflows come from where this file does: the source under test, and the build otherwise. */
const THIS_FILE = fileURLToPath(import.meta.url);
const ROOT = join(THIS_FILE, "../..");
const EXTENSION = extname(THIS_FILE);

/** A bundle takes over a second to build and fits only the SDK that built it, so it is cached. */
export async function workflowBundle(
  entry: "worker-entry" | "replay-entry",
  payloadConverterPath?: string,
): Promise<WorkflowBundle> {
  const workflowsPath = join(ROOT, "workflows", entry + EXTENSION);
  // The worker's modules keep no state, so all runs can share one evaluation of them.
  const preloadModules = entry === "worker-entry" ? [workflowsPath] : [];
  const build = () =>
    bundleWorkflowCode({
      workflowsPath,
      preloadModules,
      payloadConverterPath,
      logger: new DefaultLogger("ERROR"),
    });
  if (payloadConverterPath) return build();

  const path = join(cacheDirectory(), "bundles", `${entry}-${sdkVersion}-${sourceHash()}.js`);
  if (existsSync(path)) return { code: readFileSync(path, "utf8") };
  const built = await build();
  const code = entry === "worker-entry" ? withoutSourceMap(built.code) : built.code;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, code);
  } catch {
    // A read-only home only costs the next start its second.
  }
  return { code };
}

/** The map is most of a bundle, and the SDK parses it several times at each start. It needs one, though. */
function withoutSourceMap(code: string): string {
  const map = { version: 3, file: "mendloop-workflows.js", sources: [], names: [], mappings: "" };
  const start = code.lastIndexOf("base64,") + "base64,".length;
  return code.slice(0, start) + Buffer.from(JSON.stringify(map)).toString("base64");
}

function sourceHash(): string {
  const hash = createHash("sha256").update(readFileSync(THIS_FILE));
  for (const folder of ["workflows", "loop", "contract", "support"]) {
    const files = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
    for (const file of files.filter((name) => name.endsWith(EXTENSION)).toSorted()) {
      hash.update(readFileSync(join(ROOT, folder, file)));
    }
  }
  return hash.digest("hex").slice(0, 16);
}
