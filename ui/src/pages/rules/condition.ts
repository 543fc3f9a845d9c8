import type { Condition, JsonValue } from "$lib/api/types";

export interface TypedCondition {
  path: string;
  test: "is" | "one_of" | "glob";
  value: string;
}

export function conditionOf({ path, test, value }: TypedCondition): Condition {
  const values = test === "one_of" ? value.split(",") : [value];
  return {
    path: path.trim().split("."),
    test: test === "glob" ? { glob: value.trim() } : { one_of: values.map(valueOf) },
  };
}

/** `5` and `true` are JSON's, `"5"` is text, and so is anything that JSON would not give back as typed. */
function valueOf(typed: string): JsonValue {
  const text = typed.trim();
  try {
    const value = JSON.parse(text) as JsonValue;
    return JSON.stringify(value) === text ? value : text;
  } catch {
    return text;
  }
}
