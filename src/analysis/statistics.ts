/** Intervals are 95%, and tests are two-sided at 5%. */
export const LEVEL = 0.05;
export const Z = 1.959963984540054;
/** The normal quantile for 80% power. */
const Z_POWER = 0.8416212335729143;

export type Interval = [low: number, high: number];

export interface Rate {
  count: number;
  of: number;
  /** Both are null when there is nothing to count. */
  rate: number | null;
  interval: Interval | null;
}

export function rate(count: number, of: number): Rate {
  return of === 0
    ? { count, of, rate: null, interval: null }
    : { count, of, rate: count / of, interval: wilson(count, of) };
}

export function wilson(count: number, of: number): Interval {
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2);
  const half = (Z * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)) / (of + Z ** 2);
  return [count === 0 ? 0 : centre - half, count === of ? 1 : centre + half];
}

/**
 * For the mean of values from 0 to 1. As in the Agresti-Coull interval, a few made-up values at each
 * end keep a small or unanimous sample from looking certain.
 */
export function boundedMeanInterval(count: number, total: number, sumOfSquares: number): Interval {
  const padded = count + Z ** 2;
  const mean = (total + Z ** 2 / 2) / padded;
  const half = Z * Math.sqrt(((sumOfSquares + Z ** 2 / 2) / padded - mean ** 2) / padded);
  return [
    Math.max(Math.min(mean - half, total / count), 0),
    Math.min(Math.max(mean + half, total / count), 1),
  ];
}

/** Student's interval for the mean of two or more values. */
export function meanInterval(values: number[]): Interval {
  const mean = sum(values) / values.length;
  const variance = sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1);
  const half = criticalT(values.length - 1) * Math.sqrt(variance / values.length);
  return [mean - half, mean + half];
}

/** Found by halving the angle whose tangent is t over the root of the degrees of freedom. */
function criticalT(degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 52; step += 1) {
    const angle = (low + high) / 2;
    if (shareWithin(angle, degrees) < 1 - LEVEL) low = angle;
    else high = angle;
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

/** The share of Student's distribution within that t of zero, which is a finite series in the cosine. */
function shareWithin(angle: number, degrees: number): number {
  const [odd, cosine] = [degrees % 2, Math.cos(angle)];
  let series = 0;
  for (let power = odd, term = cosine ** odd; power < degrees; power += 2) {
    series += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? ((angle + Math.sin(angle) * series) * 2) / Math.PI : Math.sin(angle) * series;
}

/** How many pairs succeeded under both treatments, only the first, only the second, and neither. */
export interface Pairs {
  both: number;
  onlyFirst: number;
  onlySecond: number;
  neither: number;
}

/** The exact McNemar test: a binomial test on the pairs that disagree. */
export function mcnemar({ onlyFirst, onlySecond }: Pairs): number {
  const trials = onlyFirst + onlySecond;
  let logTerm = -trials * Math.LN2;
  let tail = Math.exp(logTerm);
  for (let k = 1; k <= Math.min(onlyFirst, onlySecond); k += 1) {
    logTerm += Math.log((trials - k + 1) / k);
    tail += Math.exp(logTerm);
  }
  return Math.min(2 * tail, 1);
}

/** Newcombe's score interval for the first share less the second, from the same items. */
export function pairedInterval({ both, onlyFirst, onlySecond, neither }: Pairs): Interval {
  const total = both + onlyFirst + onlySecond + neither;
  const [first, second] = [both + onlyFirst, both + onlySecond];
  const spread = Math.sqrt(first * (total - first) * second * (total - second));
  const cross = both * neither - onlyFirst * onlySecond;
  const correlation =
    spread === 0 ? 0 : (cross > 0 ? Math.max(cross - total / 2, 0) : cross) / spread;
  const [p1, p2] = [first / total, second / total];
  const [[low1, high1], [low2, high2]] = [wilson(first, total), wilson(second, total)];
  const reach = (a: number, b: number) => Math.sqrt(a ** 2 - 2 * correlation * a * b + b ** 2);
  return [p1 - p2 - reach(p1 - low1, high2 - p2), p1 - p2 + reach(high1 - p1, p2 - low2)];
}

/** Holm's adjustment, which keeps the chance of any false claim among several tests at their level. */
export function holm(pValues: number[]): number[] {
  const ranked = pValues.map((p, index) => ({ p, index })).toSorted((a, b) => a.p - b.p);
  const adjusted = [...pValues];
  let highest = 0;
  for (const [rank, { p, index }] of ranked.entries()) {
    highest = Math.max(highest, Math.min((ranked.length - rank) * p, 1));
    adjusted[index] = highest;
  }
  return adjusted;
}

/** Pairs needed for McNemar's test to find `difference` four times in five (Connor's formula). */
export function pairsNeeded(difference: number, disagreeing: number): number {
  const share = Math.max(disagreeing, Math.abs(difference));
  return Math.ceil(
    ((Z * Math.sqrt(share) + Z_POWER * Math.sqrt(share - difference ** 2)) / difference) ** 2,
  );
}

export interface Spread {
  mean: number;
  p50: number;
  p90: number;
  p99: number;
}

/** Quantiles are interpolated, as numpy's are. */
export function spreadOf(values: number[]): Spread | null {
  if (values.length === 0) return null;
  const sorted = Float64Array.from(values).toSorted();
  const quantile = (share: number) => {
    const position = share * (sorted.length - 1);
    const below = sorted[Math.floor(position)]!;
    return below + (sorted[Math.ceil(position)]! - below) * (position % 1);
  };
  return {
    mean: sum(values) / values.length,
    p50: quantile(0.5),
    p90: quantile(0.9),
    p99: quantile(0.99),
  };
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const ratio = (part: number, whole: number) => (whole === 0 ? null : part / whole);
