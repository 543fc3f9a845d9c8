// A vault as it lies on disk, read without Lanyard.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Home, type Keyring, output, PYTHON, TESTS } from "../support/index.ts";

export const vaultOf = (home: Home) => join(home.path, "vault");

export function keyOf(home: Home, keyring: Keyring): Promise<string> {
  const { id } = JSON.parse(readFileSync(join(vaultOf(home), "key.json"), "utf8")) as { id: string };
  return keyring.secretTool("lookup", "service", "lanyard", "username", id);
}

/** The last statement's rows, by the sqlcipher3 package. With an empty key, by plain SQLite. */
export async function query(home: Home, key: string, ...statements: string[]): Promise<unknown[][]> {
  const args = [join(TESTS, "sign-in/open_vault.py"), join(vaultOf(home), "vault.db"), ...statements];
  return JSON.parse(await output(PYTHON, args, { input: key })) as unknown[][];
}

/** Of each file in a vault's folder. Any SQLite reader makes a `-shm` and an empty log, and neither holds data. */
export function digests(folder: string): Record<string, string> {
  const isScratch = (name: string) =>
    name.endsWith("-shm") || (name.endsWith("-wal") && statSync(join(folder, name)).size === 0);
  const names = readdirSync(folder).filter((name) => !isScratch(name));
  const digest = (name: string) =>
    createHash("sha256")
      .update(readFileSync(join(folder, name)))
      .digest("hex");
  return Object.fromEntries(names.map((name) => [name, digest(name)]));
}
