import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, type WorkflowBundle } from "@temporalio/worker";
import { cacheDirectory } from "../embedded/paths.ts";

export const sdkVersion = (
  createRequire(import.meta.url)("@temporalio/worker/package.json") as { version: string }
).version;

const DIST = fileURLToPath(new URL("../../dist", import.meta.url));

/** A bundle takes over a second to build and fits only the SDK that built it, so it is cached. */
export async function workflowBundle(
  entry: "worker-entry" | "replay-entry",
  payloadConverterPath?: string,
): Promise<WorkflowBundle> {
  const build = () =>
    bundleWorkflowCode({
      workflowsPath: join(DIST, "workflows", `${entry}.js`),
      payloadConverterPath,
      logger: new DefaultLogger("ERROR"),
    });
  if (payloadConverterPath) return build();

  const path = join(cacheDirectory(), "bundles", `${entry}-${sdkVersion}-${sourceHash()}.js`);
  if (existsSync(path)) return { code: readFileSync(path, "utf8") };
  const { code } = await build();
  try {
    mkdirSync(join(path, ".."), { recursive: true, mode: 0o700 });
    const staging = `${path}.${randomUUID()}`;
    writeFileSync(staging, code);
    renameSync(staging, path);
  } catch {
    // A read-only home only costs the next start its second.
  }
  return { code };
}

function sourceHash(): string {
  const hash = createHash("sha256");
  for (const folder of ["workflows", "contract"]) {
    const files = readdirSync(join(DIST, folder), { recursive: true, encoding: "utf8" });
    for (const file of files.filter((name) => name.endsWith(".js")).toSorted()) {
      hash.update(readFileSync(join(DIST, folder, file)));
    }
  }
  return hash.digest("hex").slice(0, 16);
}
