import type { Json } from "../support/json.ts";
import { clip } from "../support/text.ts";
import type { Issue } from "./outcome.ts";
import { MAX_MESSAGE_CHARS } from "./sizes.ts";

/** An issue as a check finds it. An empty `allowed` says that no value would mend the field. */
export type Problem = Issue & { allowed?: Json[] };

/** Without a `path`, it is about the whole reply. */
export function issue(code: string, message: string, path = ""): Issue {
  return { code, message, path };
}

/** An issue that is short enough to store, whatever a check or a model put in it. */
export function clipIssue({ code, message, path }: Issue): Issue {
  return issue(code, clip(message, MAX_MESSAGE_CHARS), clip(path, MAX_MESSAGE_CHARS));
}
