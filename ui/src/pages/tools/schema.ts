// A form made from a tool's input schema.

import type { JsonValue } from "$lib/api/types";
import { asArray, asObject, asText, parseTyped } from "$lib/json";

export interface Input {
  name: string;
  description: string;
  required: boolean;
  /** Text is sent as a string. Anything else is typed, and sent, as JSON. */
  isText: boolean;
  type: string;
  /** The JSON of each value that it may have, where there is such a list. */
  choices: string[];
  initial?: JsonValue;
}

export function inputsOf(definition: JsonValue): Input[] {
  const schema = asObject(asObject(definition).inputSchema);
  return Object.entries(asObject(schema.properties)).map(([name, value]) => {
    const declared = asObject(value);
    // An optional value is often written as "this or null".
    const variants = asArray(declared.anyOf)
      .map(asObject)
      .filter((it) => it.type !== "null");
    const property = { ...(variants.length === 1 ? variants[0] : {}), ...declared };
    const types = [property.type ?? []].flat().filter((it) => it !== "null");
    const type = types.length === 1 ? asText(types[0]) : "";
    const choices = (type === "boolean" ? [true, false] : asArray(property.enum)).map((it) =>
      JSON.stringify(it),
    );
    return {
      name,
      description: asText(property.description),
      required: asArray(schema.required).includes(name),
      isText: type === "string" && choices.length === 0,
      type,
      choices,
      initial: property.default,
    };
  });
}

/** Built as text, so that a big number goes out as it was typed. Empty inputs are left out. */
export function argumentsOf(inputs: Input[], typed: string[]): string {
  const members = inputs.flatMap(({ name, isText }, at) => {
    const text = typed[at];
    if (!text) return [];
    if (!isText) parseTyped(text, name);
    return `${JSON.stringify(name)}:${isText ? JSON.stringify(text) : text}`;
  });
  return `{${members.join(",")}}`;
}
