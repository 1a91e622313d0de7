// oxlint-disable no-control-regex
const SIGNATURES: [RegExp, string][] = [
  [/^.PNG\r\n/s, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^.{4}ftypavif/s, "image/avif"],
  [/^.{4}ftyphei[cx]/s, "image/heic"],
  [/^%PDF-/, "application/pdf"],
  [/^RIFF.{4}WAVE/s, "audio/wav"],
  [/^(ID3[\x02-\x04]|\xff[\xfb\xf3\xf2])/, "audio/mpeg"],
];

/** The media type that a file's first 12 bytes show, if they show one. */
export function mediaTypeOfBytes(bytes: Buffer): string | undefined {
  const start = bytes.toString("latin1", 0, 12);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

export function isText(mediaType: string): boolean {
  return /^text\/|^application\/(json|xml|yaml)/.test(mediaType);
}
