// How a report writes its figures.
import { duration } from "../../support/text.ts";
import type { Interval, Rate } from "../statistics.ts";

export const NONE = "–";

const DOLLARS = { style: "currency", currency: "USD" } as const;
const CENTS = new Intl.NumberFormat("en-US", DOLLARS);
const SMALL_SUMS = new Intl.NumberFormat("en-US", { ...DOLLARS, maximumSignificantDigits: 3 });

export const percent = (share: number | null) =>
  share === null ? NONE : `${Number((share * 100).toFixed(1))}%`;
export const decimal = (value: number | null, digits = 3) =>
  value === null ? NONE : String(Number(value.toFixed(digits)));
export const whole = (value: number | null) =>
  value === null ? NONE : Math.round(value).toLocaleString("en-US");
export const dollars = (value: number | null) =>
  value === null ? "unknown" : (value >= 1 ? CENTS : SMALL_SUMS).format(value);
export const time = (ms: number | null | undefined) =>
  ms === null || ms === undefined ? NONE : duration(ms);
export const between = (interval: Interval | null, show: (value: number) => string) =>
  interval?.map((end) => show(end)).join(" to ") ?? NONE;

export const fraction = ({ count, of, rate }: Rate) =>
  of === 0 ? NONE : `${whole(count)} of ${whole(of)} (${percent(rate)})`;
export const estimate = (rate: Rate | null | undefined) =>
  !rate || rate.of === 0
    ? NONE
    : `${percent(rate.rate)} [${between(rate.interval, percent)}] of ${whole(rate.of)}`;
