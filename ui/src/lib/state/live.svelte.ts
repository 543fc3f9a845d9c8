import { asError } from "../api/errors";
import { on, type Kind } from "../api/events";
import type { LanyardError } from "../api/types";
import { coalesced } from "../coalesced";

/**
 * Something read from the broker, and read again on its events or when the state that `read` uses changes.
 * It lasts as long as the component that makes it.
 */
export class Live<Value> {
  value = $state.raw<Value>();
  error = $state.raw<LanyardError>();
  readonly #read: () => Promise<Value>;
  #asked = 0;
  #shown = 0;

  constructor(read: () => Promise<Value>, ...kinds: Kind[]) {
    this.#read = read;
    $effect(() => void this.reload());
    const reload = coalesced(() => this.reload());
    for (const kind of ["changed" as const, ...kinds]) $effect(() => on(kind, reload));
  }

  async reload() {
    const turn = ++this.#asked;
    const [outcome] = await Promise.allSettled([this.#read()]);
    // Replies can overtake each other.
    if (turn < this.#shown) return;
    this.#shown = turn;
    if (outcome.status === "fulfilled") this.value = outcome.value;
    this.error = outcome.status === "rejected" ? asError(outcome.reason) : undefined;
  }
}
