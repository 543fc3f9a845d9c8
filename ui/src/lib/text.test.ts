import { expect, test } from "vitest";
import { inert, splitAtMatches } from "./text";

test("hidden characters are spelled out, and real writing is left alone", () => {
  expect(inert("a\x1b[2Jb\u202Ec\u200Bd\u{E0041}")).toBe("a\\u{1b}[2Jb\\u{202e}c\\u{200b}d\\u{e0041}");
  expect(inert("é 日本語 مرحبا ❤️\n\tnext")).toBe("é 日本語 مرحبا ❤️\n\tnext");
});

test("a search is text, not a pattern", () => {
  expect(splitAtMatches("a.*B.*", " .*b ")).toEqual(["a", ".*B", ".*"]);
  expect(splitAtMatches("abc", "")).toEqual(["abc"]);
});
