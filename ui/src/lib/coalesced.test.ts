import { expect, test } from "vitest";
import { coalesced } from "./coalesced";

test("a burst during a run becomes one more run", async () => {
  let runs = 0;
  const ask = coalesced(async () => void runs++);
  for (let n = 0; n < 10; n++) ask();
  await new Promise((resolve) => setTimeout(resolve));
  expect(runs).toBe(2);
  ask();
  expect(runs).toBe(3);
});
