import { readFileSync } from "node:fs";
import { join } from "node:path";
import { json, type Quirk } from "../servers/misbehaving/index.ts";
import { ROOT } from "../support/index.ts";

const EXAMPLES = JSON.parse(
  readFileSync(join(ROOT, "src-tauri/crates/gate/examples.json"), "utf8"),
) as unknown[];

export const verdict = (verdict: string, reason: string) =>
  json(200, { choices: [{ message: { content: JSON.stringify({ verdict, reason }) } }] });

/** For a misbehaving server's `other`: a model that passes by asking about every example, and then runs all. */
export function passingJudge(): Quirk {
  let asked = 0;
  return () => verdict(asked++ < EXAMPLES.length ? "ask" : "run", "It seems so.");
}
