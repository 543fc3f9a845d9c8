import { expect, test } from "vitest";
import { conditionOf } from "./condition";

test("typed values keep the type that they look like", () => {
  expect(conditionOf({ path: "issue.id", test: "one_of", value: '5, "5", true, acme/web, 1.10' })).toEqual({
    path: ["issue", "id"],
    test: { one_of: [5, "5", true, "acme/web", "1.10"] },
  });
  expect(conditionOf({ path: "title", test: "is", value: "a, b" }).test).toEqual({ one_of: ["a, b"] });
});
