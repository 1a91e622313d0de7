// Bundles the `mendloop/local` entry with the packages that it needs. Node takes several times as
// long to load them as separate files, and a user's bundler cannot turn all of them into ESM.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";

const OUT = "dist/local";

const UNBUNDLED = [
  // These hold a class or state that every entry must share.
  "support/errors.js",
  "models/pace.js",
  // Its packages are large, and seldom needed.
  "support/lazy-packages.cjs",
  // Its comments steer a user's bundler, and minifying would drop them.
  "models/provider-package.js",
];

const unbundledModules = {
  name: "unbundled-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const file = UNBUNDLED.find((each) => resolve("dist", each) === resolve(resolveDir, path));
      return file && { path: `../${file}`, external: true };
    });
  },
};

/** esbuild drops the unused two thirds of zod only where it is imported as a namespace. */
const zodAsNamespace = {
  name: "zod-as-namespace",
  setup(bundler) {
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(
        'import { z } from "zod"',
        'import * as z from "zod"',
      ),
    }));
  },
};

/**
 * Node's modules come from `process`. A CommonJS package has no `require` inside an ES module, and
 * importing one of them also loads every part that it would otherwise load at first use.
 */
const builtinsFromProcess = {
  name: "builtins-from-process",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path }) =>
      isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};

function licencesOf(files) {
  const folders = files.flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  return [...new Set(folders)].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
  });
}

export async function bundleLocal() {
  rmSync(OUT, { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints: { index: "dist/local.js" },
    outdir: OUT,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // Each is loaded only by a call that needs it, and should follow its own releases.
    external: ["@opentelemetry/api", "@pydantic/genai-prices"],
    plugins: [unbundledModules, zodAsNamespace, builtinsFromProcess],
    minifyWhitespace: true,
    minifySyntax: true,
    // Node prints the whole line on which an uncaught error was thrown.
    lineLimit: 120,
    metafile: true,
  });
  writeFileSync(`${OUT}/LICENSES.txt`, licencesOf(Object.keys(metafile.inputs)).join("\n\n"));
}
