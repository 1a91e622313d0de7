// The dev server has no login, so every payload is encrypted with the home's key and tied to its
// place. Whoever lacks the key can neither read one, nor write one, nor move one somewhere else.
import { createCipheriv, createDecipheriv, hash, randomUUID } from "node:crypto";
import type {
  DataConverter,
  Payload,
  PayloadCodec,
  SerializationContext,
} from "@temporalio/common";
import { LRUCache } from "lru-cache";
import type { HomeKey } from "./key.ts";

const SEALED_ENCODING = Buffer.from("binary/mendloop-sealed");

/** A sealed payload's data is a digest of its workflow's id, one of its activity's, these, and the text. */
const DIGEST_BYTES = 16;
const PLACE_BYTES = 2 * DIGEST_BYTES;
const NONCE_END = PLACE_BYTES + 12;
const TAG_END = NONCE_END + 16;
const CIPHER = "aes-256-gcm";

/** Whether a payload that has no seal may be read all the same. */
export type UnsealedRule = (payload: Payload, workflowId: string | undefined) => boolean;

/** The seal goes outside the user's own codecs. */
export function withSeal(
  converter: DataConverter | undefined,
  key: HomeKey,
  allowsUnsealed: UnsealedRule,
): DataConverter {
  const codec: PayloadCodec = {
    encode: async (payloads, context) => payloads.map((payload) => seal(key, payload, context)),
    decode: async (payloads, context) =>
      payloads.map((payload) => {
        if (isSealed(payload)) return unseal(key, payload, context);
        if (allowsUnsealed(payload, workflowIdIn(context))) return payload;
        throw refusal("was not sealed", context);
      }),
  };
  return { ...converter, payloadCodecs: [...(converter?.payloadCodecs ?? []), codec] };
}

export function isSealed({ metadata }: Payload): boolean {
  return metadata?.encoding !== undefined && SEALED_ENCODING.equals(metadata.encoding);
}

export function seal(key: HomeKey, payload: Payload, context?: SerializationContext): Payload {
  if (workflowIdIn(context) === undefined)
    throw new Error("On the embedded server, every payload must belong to a workflow.");
  const place = placeOf(context);
  const nonce = newNonce();
  const cipher = createCipheriv(CIPHER, key.secret, nonce).setAAD(place);
  const text = [cipher.update(flatten(payload)), cipher.final()];
  const data = Buffer.concat([place, nonce, cipher.getAuthTag(), ...text]);
  return { metadata: { encoding: SEALED_ENCODING }, data };
}

/** The place is checked as far as `context` gives it. A worker's always names the workflow. */
export function unseal(key: HomeKey, { data }: Payload, context?: SerializationContext): Payload {
  const bytes = bytesOf(data);
  const place = bytes.subarray(0, PLACE_BYTES);
  const known = !context ? 0 : activityIdIn(context) === undefined ? DIGEST_BYTES : PLACE_BYTES;
  if (!placeOf(context).subarray(0, known).equals(place.subarray(0, known)))
    throw refusal("was copied from somewhere else", context);
  try {
    const nonce = bytes.subarray(PLACE_BYTES, NONCE_END);
    const decipher = createDecipheriv(CIPHER, key.secret, nonce, {
      authTagLength: TAG_END - NONCE_END,
    });
    decipher.setAAD(place).setAuthTag(bytes.subarray(NONCE_END, TAG_END));
    return unflatten(Buffer.concat([decipher.update(bytes.subarray(TAG_END)), decipher.final()]));
  } catch {
    throw refusal("was not sealed with this home's key", context);
  }
}

/** Protobuf gives an empty field as a plain array. */
const bytesOf = (data: Payload["data"]) => (data?.length ? data : new Uint8Array());

const workflowIdIn = (context?: SerializationContext) =>
  context?.type === "nexus" ? undefined : context?.workflowId;

const activityIdIn = (context?: SerializationContext) =>
  context?.type === "activity" && !context.isLocal ? context.activityId : undefined;

/** A workflow's id comes with each of its payloads, and activities' ids repeat. */
const digests = new LRUCache<string, Buffer>({
  max: 1000,
  memoMethod: (id) => hash("sha256", id, "buffer").subarray(0, DIGEST_BYTES),
});

function placeOf(context?: SerializationContext): Buffer {
  return Buffer.concat(
    [workflowIdIn(context), activityIdIn(context)].map((id) => digests.memo(id ?? "")),
  );
}

/** Node buffers the randomness of UUIDs, and not that of `randomBytes`. These 24 digits are all random. */
function newNonce(): Buffer {
  const uuid = randomUUID();
  return Buffer.from(uuid.slice(0, 8) + uuid.slice(9, 13) + uuid.slice(24), "hex");
}

function refusal(problem: string, context?: SerializationContext): Error {
  const workflowId = workflowIdIn(context);
  const payload = workflowId ? `A payload of ${JSON.stringify(workflowId)}` : "A payload";
  return new Error(
    `${payload} ${problem}, so mendloop refuses it. On the embedded server a plain Temporal ` +
      'client needs the codec that "mendloop worker" prints.',
  );
}

/** One line of JSON for the metadata, and then the data. */
export function flatten({ metadata, data }: Payload): Buffer {
  const fields = Object.entries(metadata ?? {})
    .map(([name, value]) => [name, Buffer.from(value).toString("base64")] as const)
    .toSorted(([one], [other]) => (one < other ? -1 : 1));
  return Buffer.concat([Buffer.from(`${JSON.stringify(fields)}\n`), bytesOf(data)]);
}

function unflatten(bytes: Buffer): Payload {
  const lineEnd = bytes.indexOf("\n");
  const fields = JSON.parse(bytes.toString("utf8", 0, lineEnd)) as [string, string][];
  const metadata = fields.map(([name, value]) => [name, Buffer.from(value, "base64")] as const);
  return { metadata: Object.fromEntries(metadata), data: bytes.subarray(lineEnd + 1) };
}
