// JSON is shown from its text: parsing it would round big numbers, and so show what was not sent.

import { applyEdits, format, parseTree, type Node } from "jsonc-parser";
import { failure } from "./api/errors";
import type { JsonValue } from "./api/types";

export type JsonObject = Partial<Record<string, JsonValue>>;

export interface Leaf {
  path: string[];
  /** A string's own text, or any other value's JSON. */
  text: string;
  isString: boolean;
}

export const pretty = (json: string) =>
  applyEdits(json, format(json, undefined, { insertSpaces: true, tabSize: 2, eol: "\n" }));

export const show = (value: unknown) => JSON.stringify(value, null, 2);

export const asObject = (value: JsonValue | undefined): JsonObject =>
  value instanceof Object && !Array.isArray(value) ? value : {};
export const asArray = (value: JsonValue | undefined) => (Array.isArray(value) ? value : []);
export const asText = (value: JsonValue | undefined) => (typeof value === "string" ? value : "");

/** Reads what the owner typed, and names the field if it is not JSON. */
export function parseTyped(json: string, field: string): JsonValue {
  try {
    return JSON.parse(json) as JsonValue;
  } catch (cause) {
    throw failure(
      "invalid_input",
      `${field} is not JSON. ${(cause as Error).message}.`,
      "Correct it and try again.",
    );
  }
}

/** Every value in a document, in order. Empty objects and arrays count, so that nothing is left out. */
export function leaves(json: string): Leaf[] {
  const walk = (node: Node | undefined, path: string[]): Leaf[] => {
    if (!node) return [];
    if (node.children?.length) {
      return node.children.flatMap((child, at) =>
        node.type === "array"
          ? walk(child, [...path, String(at)])
          : walk(child.children?.[1], [...path, String(child.children?.[0]?.value)]),
      );
    }
    const isString = node.type === "string";
    const text = isString ? String(node.value) : json.slice(node.offset, node.offset + node.length);
    return path.length === 0 && node.type === "object" ? [] : [{ path, text, isString }];
  };
  return walk(parseTree(json), []);
}
