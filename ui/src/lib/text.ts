// Text from servers and agents, made safe to show.

// Line breaks, tabs and the selector that makes an emoji are harmless in a page.
const HIDDEN = /((?!\n|\t|\uFE0F)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/gu;

/** Spells out control, bidirectional and invisible characters, so that they cannot disguise what is shown. */
export function inert(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(HIDDEN, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

export const contains = (text: string | null, search: string) =>
  (text ?? "").toLowerCase().includes(search.trim().toLowerCase());

/** The pieces of `text`. Every second one is a match of `search`. */
export function splitAtMatches(text: string, search: string): string[] {
  const literal = search.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? text.split(new RegExp(`(${literal})`, "i")) : [text];
}
