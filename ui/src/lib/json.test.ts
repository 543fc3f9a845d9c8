import { expect, test } from "vitest";
import { leaves, pretty } from "./json";

test("every value is listed as it was written", () => {
  const json = '{"id":12345678901234567890,"__proto__":{"to":["a",1.10]},"none":{},"text":"5"}';
  expect(leaves(json)).toEqual([
    { path: ["id"], text: "12345678901234567890", isString: false },
    { path: ["__proto__", "to", "0"], text: "a", isString: true },
    { path: ["__proto__", "to", "1"], text: "1.10", isString: false },
    { path: ["none"], text: "{}", isString: false },
    { path: ["text"], text: "5", isString: true },
  ]);
  expect(leaves("{}")).toEqual([]);
});

test("formatting rounds no number, and takes text that was cut short", () => {
  expect(pretty('{"id":12345678901234567890}')).toBe('{\n  "id": 12345678901234567890\n}');
  expect(pretty('{"body":"cut her')).toContain('"cut her');
});
