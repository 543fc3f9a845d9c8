import { join } from "node:path";

export const TESTS = join(import.meta.dirname, "..");
export const ROOT = join(TESTS, "..");
export const LANYARD = process.env.LANYARD_BINARY ?? join(ROOT, "target/debug/lanyard");
export const DESKTOP = join(LANYARD, "../lanyard-desktop");
export const PYTHON = join(TESTS, ".tools/venv/bin/python");
/** 22.18 or later, so it runs TypeScript as it is. scripts/set-up puts it there. */
export const NODE = join(TESTS, ".tools/node/bin/node");
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
