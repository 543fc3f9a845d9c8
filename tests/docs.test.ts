// What the docs say about the code is true of the code.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/index.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, first = ""]) => first);
/** Of a Rust test, or of a TypeScript test, group or row of a table. */
const titlesIn = (file: string) =>
  captures(
    read(file),
    file.endsWith(".rs")
      ? /#\[(?:tokio::)?test\]\s+(?:async )?fn (\w+)/g
      : /(?:(?:\b(?:test|describe)|\))\(\s*|^ +(?=".+": ))"(.+?)"[,:]/gm,
  );
const [map = "", invariants = ""] = read("docs/architecture.md").split("## Invariants");

test("each crate depends only on those above it in the map", () => {
  const order = captures(map, /^\| `(\w+)` \|/gm);
  expect(order.toSorted()).toEqual(readdirSync(join(ROOT, "src-tauri/crates")).sort());
  for (const [place, crate] of order.entries()) {
    const used = captures(read(`src-tauri/crates/${crate}/Cargo.toml`), /^lanyard-(\w+)/gm);
    expect(order.slice(0, place), crate).toEqual(expect.arrayContaining(used));
  }
});

test("each invariant names a test that exists", () => {
  const rows = invariants.split("\n").filter((line) => line.startsWith("| ") && line.includes("`: "));
  expect(rows.length).toBeGreaterThan(20);
  for (const row of rows) {
    const [, file = "", title = ""] = /`([^`]+)`: (.+) \|$/.exec(row) ?? [];
    expect(read(file).includes(title), row).toBe(true);
  }
});

test("each promise of the security model names tests that exist", () => {
  const rows = captures(read("docs/security.md"), /^(\| (?!Promise \||Failure \|).*)/gm);
  expect(rows.length).toBeGreaterThan(30);
  for (const row of rows) {
    const named = [...(row.split(" | ").at(-1) ?? "").matchAll(/\[(.+?)\]\(\.\.\/(.+?)\)/g)];
    expect(named, row).not.toEqual([]);
    for (const [link, title = "", file = ""] of named)
      expect
        .soft(
          titlesIn(file).some((it) => it.startsWith(title)),
          link,
        )
        .toBe(true);
  }
});

test("every link between pages leads somewhere", () => {
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const broken = ["README.md", ...pages.map((name) => `docs/${name}`)].flatMap((page) =>
    captures(read(page), /\]\((?!https?:|#)([^)#]+)/g)
      .filter((target) => !existsSync(join(ROOT, dirname(page), target)))
      .map((target) => `${page} -> ${target}`),
  );
  expect(broken).toEqual([]);
});
