// Finds an AI SDK provider among the packages that the user has installed.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { UsageError } from "../support/errors.ts";
import type { AiSdkModel } from "./ai-sdk.ts";

type Models = (name: string) => AiSdkModel;
export type Provider = Models & { languageModel?: Models; chat: Models; responses: Models };
export type ProviderFactory = (settings: object) => Provider;

/** These come with mendloop. Each is loaded only when a task names it. */
const BUNDLED = new Map<string, () => Promise<object>>([
  ["openai", () => import("@ai-sdk/openai")],
  ["anthropic", () => import("@ai-sdk/anthropic")],
]);

export function checkInstalled(provider: string, resolveFrom?: string): void {
  if (provider !== "openai-compatible" && !BUNDLED.has(provider)) locate(provider, resolveFrom);
}

export async function providerFactory(
  provider: string,
  resolveFrom?: string,
): Promise<ProviderFactory> {
  const exported = await (BUNDLED.get(provider)?.() ?? importInstalled(provider, resolveFrom));
  const factories = Object.entries(exported).filter(
    ([name, value]) => /^create[A-Z]/.test(name) && typeof value === "function",
  );
  const letters = provider.replace(/[^a-z]/g, "");
  const [, factory] =
    factories.find(([name]) => letters.includes(name.slice("create".length).toLowerCase())) ??
    factories[0] ??
    [];
  if (factory) return factory as ProviderFactory;
  throw new UsageError(`model.provider: the package of ${provider} is not an AI SDK provider`);
}

async function importInstalled(provider: string, resolveFrom?: string): Promise<object> {
  const { name, from } = locate(provider, resolveFrom);
  // Node has no way to resolve an import from another folder.
  const { createJiti } = (await importUnbundled("jiti")) as typeof import("jiti");
  return importUnbundled(createJiti(from).esmResolve(name));
}

/** A user's bundler must not follow these imports. */
function importUnbundled(name: string): Promise<object> {
  return import(/* webpackIgnore: true */ /* turbopackIgnore: true */ name);
}

function locate(provider: string, resolveFrom?: string): { name: string; from: string } {
  const name = /\/|provider|ai-sdk/.test(provider) ? provider : `@ai-sdk/${provider}`;
  const from = [resolveFrom ?? [], process.cwd(), import.meta.dirname ?? []]
    .flat()
    .map((folder) => resolve(folder, "importer.js"))
    .find((importer) =>
      createRequire(importer)
        .resolve.paths(name)
        ?.some((modules) => existsSync(join(modules, name, "package.json"))),
    );
  if (from) return { name, from };
  throw new UsageError(
    `model.provider: ${provider} needs a package that is not installed; check the name, and run: npm install ${name}`,
  );
}
