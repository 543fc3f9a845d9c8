import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const deferred: (() => unknown)[] = [];

/** Runs `undo` when the test ends, or when the file does if no test is running. The latest runs first. */
export function defer(undo: () => unknown): void {
  deferred.push(undo);
}

/** Returns a function that undoes everything deferred from now on. */
export function openScope(): () => Promise<void> {
  const depth = deferred.length;
  return async () => {
    const failures: unknown[] = [];
    for (const undo of deferred.splice(depth).reverse()) {
      try {
        await undo();
      } catch (failure) {
        failures.push(failure);
      }
    }
    if (failures.length > 0) throw new AggregateError(failures, "Cleaning up failed");
  };
}

export function temporaryDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), "lanyard-test-"));
  defer(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}
