import { expect, test } from "vitest";
import { argumentsOf, inputsOf } from "./schema";

const inputs = inputsOf({
  inputSchema: {
    required: ["title"],
    properties: {
      title: { type: "string" },
      id: { type: "integer" },
      note: { anyOf: [{ type: "string" }, { type: "null" }] },
      state: { type: "string", enum: ["open", "closed"] },
      anything: true,
    },
  },
});

test("a schema becomes inputs", () => {
  expect(inputs.map(({ name, required, isText, choices }) => [name, required, isText, choices])).toEqual([
    ["title", true, true, []],
    ["id", false, false, []],
    ["note", false, true, []],
    ["state", false, false, ['"open"', '"closed"']],
    ["anything", false, false, []],
  ]);
  expect(inputsOf({ inputSchema: { properties: "nonsense" } })).toEqual([]);
});

test("what was typed goes out unrounded, and cannot add an argument", () => {
  expect(argumentsOf(inputs, ['a","id":1', "12345678901234567890", "", '"open"'])).toBe(
    '{"title":"a\\",\\"id\\":1","id":12345678901234567890,"state":"open"}',
  );
  expect(() => argumentsOf(inputs, ["a", '1,"note":"x"'])).toThrow();
});
