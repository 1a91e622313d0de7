// A schema's patterns run on JavaScript's engine, which is fast but can backtrack for years.
// One that is caught doing so moves to RE2, which is slower but takes linear time.
import { LRUCache } from "lru-cache";
import { messageOf } from "../support/errors.ts";
import lazy from "../support/lazy-packages.cts";
import { quote } from "../support/text.ts";
import { compiles, forJavaScript, forRe2, type Spelling } from "./pattern-dialects.ts";
import { OutOfTime, withinTime } from "./time-limit.ts";

/** How long a check may run before the pattern that it is in is taken to be backtracking. */
export const PATIENCE_MS = 100;

/** Each item of a batch may carry a schema of its own, and should not find these out again. */
const caughtBacktracking = new LRUCache<string, Pattern["engine"]>({ max: 1000 });

interface Pattern {
  source: string;
  spelling: Spelling;
  engine: { test(text: string): boolean };
}

export interface Patterns {
  /** Throws if the pattern cannot be read. */
  matcher: (pattern: string) => (text: string) => boolean;
  /** Runs work that uses these patterns. Throws `OutOfTime` if no engine can finish it. */
  bounded: <T>(work: () => T) => T;
}

export function createPatterns(): Patterns {
  const known = new Map<string, Pattern>();
  let running: Pattern | undefined;

  const moveInterruptedToRe2 = (): boolean => {
    const interrupted = running;
    running = undefined;
    const engine = interrupted?.engine instanceof RegExp && linearEngine(interrupted.spelling);
    if (!engine) return false;
    interrupted.engine = engine;
    caughtBacktracking.set(interrupted.source, engine);
    return true;
  };

  return {
    matcher(source) {
      const pattern = known.get(source) ?? readPattern(source);
      known.set(source, pattern);
      return (text) => {
        running = pattern;
        const matches = pattern.engine.test(text);
        running = undefined;
        return matches;
      };
    },
    bounded(work) {
      while ([...known.values()].some(({ engine }) => engine instanceof RegExp)) {
        try {
          return withinTime(work, PATIENCE_MS);
        } catch (error) {
          // Backtracking over a long string can also use up the engine's stack.
          if (!(error instanceof OutOfTime || error instanceof RangeError)) throw error;
          if (!moveInterruptedToRe2()) break;
        }
      }
      return withinTime(work);
    },
  };
}

function readPattern(source: string): Pattern {
  try {
    const spelling = forJavaScript(source);
    // Older versions of JavaScript lack flags on a group, as in `(?i:yes)`.
    const engine = compiles(spelling) ? caughtBacktracking.get(source) : linearEngine(spelling);
    return { source, spelling, engine: engine ?? new RegExp(spelling.source, spelling.flags) };
  } catch (error) {
    const reason = messageOf(error).split(": ").at(-1);
    throw new Error(`the pattern ${quote(source, 200)} cannot be read (${reason})`);
  }
}

/** `undefined` for a pattern that needs backtracking: a lookaround or a backreference. */
function linearEngine(spelling: Spelling): Pattern["engine"] | undefined {
  const { RE2JS } = lazy.re2() as typeof import("re2js");
  try {
    return RE2JS.compile(forRe2(spelling));
  } catch {
    return undefined;
  }
}
