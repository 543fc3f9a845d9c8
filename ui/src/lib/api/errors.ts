import type { Code, LanyardError } from "./types";

export const failure = (error: Code, detail: string, next: string): LanyardError => ({ error, detail, next });

/** The shell rejects with the broker's errors. Anything else is a fault of the window's own. */
export function asError(thrown: unknown): LanyardError {
  if (thrown instanceof Object && "error" in thrown && "detail" in thrown) return thrown as LanyardError;
  return failure("invalid_input", String(thrown), "Try again.");
}
