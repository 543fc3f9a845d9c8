import { expect, test } from "vitest";
import { count, relative } from "./format";

test("a count has its thousands grouped", () => {
  const counts = [1, 999, 1000, 1_234_567].map((n) => count(n, "call"));
  expect(counts).toEqual(["1 call", "999 calls", "1,000 calls", "1,234,567 calls"]);
});

test("a time is told in its largest whole unit", () => {
  const times = [-59_999, -60_000, -7_500_000, 30_000, 200_000_000].map((at) => relative(at, 0));
  expect(times).toEqual(["just now", "1 minute ago", "2 hours ago", "in under a minute", "in 2 days"]);
});
