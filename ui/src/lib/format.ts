import type { Timestamp } from "./api/types";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Making a formatter takes milliseconds, so each is made once, and only when a page needs it. */
function dates(options: Intl.DateTimeFormatOptions) {
  let formatter: Intl.DateTimeFormat | undefined;
  return (at: Timestamp) => (formatter ??= new Intl.DateTimeFormat("en-GB", options)).format(at);
}

export const fullTime = dates({ dateStyle: "medium", timeStyle: "short" });
const timeOfDay = dates({ timeStyle: "medium" });
export const clockTime = dates({ timeStyle: "short" });
const dayAndTime = dates({ day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

export function relative(at: Timestamp, now: Timestamp): string {
  const unit = UNITS.find(([, millis]) => Math.abs(at - now) >= millis);
  if (unit) {
    const span = count(Math.trunc(Math.abs(at - now) / unit[1]), unit[0]);
    return at > now ? `in ${span}` : `${span} ago`;
  }
  return at > now + 1000 ? "in under a minute" : "just now";
}

export function shortTime(at: Timestamp): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime)(at);
}

export function countdown(until: Timestamp, now: Timestamp): string {
  const seconds = Math.max(0, Math.ceil((until - now) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function duration(millis: number): string {
  if (millis < 1) return "<1 ms";
  return millis < 1000 ? `${Math.round(millis)} ms` : `${(millis / 1000).toFixed(1)} s`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// Without `Intl`, whose first use would hold up the first paint.
export const grouped = (n: number) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");
export const count = (n: number, noun: string) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;
export const listed = (names: string[]) => new Intl.ListFormat("en-GB").format(names);
export const hostOf = (url: string) => (URL.canParse(url) ? new URL(url).host : url);
export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
