import { resolve } from "node:path";
import type { DataConverter } from "@temporalio/common";
import type { Client, ClientOptions } from "../client.ts";
import { openSession, type Session } from "../runtime/session.ts";
import { messageOf, NoWorkerError, UsageError } from "../support/errors.ts";
import { homeDirectory } from "../support/paths.ts";

/** The default export of the module that MENDLOOP_DATA_CONVERTER names. */
export async function configuredConverter(): Promise<DataConverter | undefined> {
  const path = process.env.MENDLOOP_DATA_CONVERTER;
  if (!path) return undefined;
  const { createJiti } = await import("jiti");
  let converter;
  try {
    converter = await createJiti(import.meta.url).import<DataConverter>(resolve(path), {
      default: true,
    });
  } catch (error) {
    throw new UsageError(`MENDLOOP_DATA_CONVERTER: ${messageOf(error)}`);
  }
  // Going on with a wrong export would store prompts unencrypted.
  if (converter.payloadCodecs ?? converter.payloadConverterPath) return converter;
  throw new UsageError(
    `MENDLOOP_DATA_CONVERTER: ${path} must export, as its default, {payloadCodecs} or {payloadConverterPath}`,
  );
}

/** What a plain Temporal client needs in order to use the embedded server. */
export function plainClientSettings(address: string, codecUrl: string): string {
  return `For other Temporal clients: export TEMPORAL_ADDRESS=${address} MENDLOOP_CODEC_URL=${codecUrl}`;
}

async function using<Open extends { close(): Promise<void> }, T>(
  opening: Promise<Open>,
  work: (open: Open) => Promise<T>,
): Promise<T> {
  const open = await opening;
  try {
    return await work(open);
  } finally {
    await open.close();
  }
}

export async function withClient<T>(
  options: ClientOptions,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const { createClient } = await import("../client.ts");
  return using(createClient({ ...options, dataConverter: await configuredConverter() }), (client) =>
    work(client).catch((error: unknown) => {
      if (error instanceof NoWorkerError && client.uiUrl)
        error.message += ` Only workers that share the home ${homeDirectory()} can serve it.`;
      throw error;
    }),
  );
}

export async function withSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
  return using(openSession({ dataConverter: await configuredConverter() }), async (session) => {
    await session.settled;
    return work(session);
  });
}
