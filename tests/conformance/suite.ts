import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LOOPBACK_ONLY, NODE, run, SYSTEM_PATH, temporaryDirectory, TESTS } from "../support/index.ts";

const SUITE = join(TESTS, "node_modules/@modelcontextprotocol/conformance");

export const REVISIONS = ["2025-11-25", "2026-07-28"] as const;

export interface Check {
  id: string;
  name: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
  errorMessage?: string;
  details?: { result?: { content?: unknown } };
}

/** The scenarios that the suite itself requires for a revision. */
export function required(revision: string, leg: "client" | "server"): string[] {
  const file = readFileSync(join(SUITE, `requirements/${revision}.yaml`), "utf8");
  const list = new RegExp(`^${leg}:\\n((?: +[-#] .*\\n)+)`, "m").exec(file)?.[1] ?? "";
  return [...list.matchAll(/^ +- (\S+)/gm)].map(([, scenario = ""]) => scenario);
}

/** Runs the suite's own command, and reads what it saved. */
export async function runSuite(args: string[]) {
  const output = temporaryDirectory();
  const env = {
    PATH: SYSTEM_PATH,
    NODE_OPTIONS: LOOPBACK_ONLY,
    // Each scenario starts the suite and the driver afresh.
    NODE_COMPILE_CACHE: join(TESTS, ".tools/node-cache"),
    LANYARD_BINARY: process.env.LANYARD_BINARY,
  };
  const ended = await run(NODE, [join(SUITE, "dist/index.js"), ...args, "-o", output], { env, cwd: TESTS });
  const checks = new Map<string, Check[]>();
  for (const file of globSync("**/checks.json", { cwd: output })) {
    const scenario = file.replace(/-\d{4}-\d\d-\d\dT.*/, "");
    checks.set(scenario, JSON.parse(readFileSync(join(output, file), "utf8")) as Check[]);
  }
  return { ...ended, checks };
}

/** The suite counts a warning against a scenario too. */
export function faults(checks: Check[]): string[] {
  const failed = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  return failed.map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
}
