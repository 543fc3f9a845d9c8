// What is built in. A change here widens what the window may do or what a build may differ in, so it is made twice.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/index.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const found = (globs: string[], pattern: RegExp, text = read) => {
  const all = globSync(globs, { cwd: ROOT }).flatMap((path) => [...text(path).matchAll(pattern)]);
  return [...new Set(all.map(([, first]) => first))].sort();
};

test("the window's content security policy and capabilities are these and no others", () => {
  const { app } = JSON.parse(read("tauri.conf.json")) as { app: { security: { csp: string } } };
  expect(app).toEqual({ windows: [], security: { csp: expect.any(String) } });
  expect(app.security.csp.split("; ")).toEqual([
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src ipc: http://ipc.localhost",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ]);
  const capabilities = globSync("src-tauri/capabilities/*.json", { cwd: ROOT }).sort();
  const description = expect.any(String);
  expect(capabilities.map((path) => JSON.parse(read(path)) as unknown)).toEqual([
    { identifier: "main", description, windows: ["main"], permissions: ["broker", "desktop", "setup"] },
    { identifier: "prompt", description, windows: ["prompt"], permissions: ["broker"] },
  ]);
  expect(found(["src-tauri/capabilities/permissions/*"], /^commands\.(.*)/gm)).toEqual([
    'allow = ["choose_path", "save_setup", "set_leaving", "quit"]',
    'allow = ["create_vault", "claim_deep_link", "open_link", "save_activity", "start_at_login"]',
    'allow = ["request", "cancel", "listen", "unlock"]',
  ]);
});

test("no feature, profile or variable of its own switches a test hook on", () => {
  const manifests = ["Cargo.toml", "src-tauri/crates/*/Cargo.toml"];
  const features = (path: string) => /^\[features\]\n([^]*?)(?=^\[)/m.exec(read(path))?.[1] ?? "";
  expect(found(manifests, /^([\w-]+) =/gm, features)).toEqual(["default", "desktop", "vendored-openssl"]);
  expect(found(manifests, /"(devtools|insecure)"/g)).toEqual([]);

  const sources = ["src-tauri/src/**/*.rs", "src-tauri/crates/*/src/**/*.rs"];
  const product = (path: string) => {
    const [before = "", ...tests] = read(path).split(/^#\[cfg\(test\)\]\nmod \w+ \{/m);
    // A file with a test outside such a module is all tests.
    return tests.length === 0 && before.includes("#[test]") ? "" : before;
  };
  expect(found(sources, /^(.*debug_assertions.*)/gm, product)).toEqual([
    '#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]',
  ]);
  expect(found(sources, /"LANYARD_(\w+)"/g, product)).toEqual(["CONFIG", "HOME", "PASSPHRASE_FILE", "RUN"]);
});
