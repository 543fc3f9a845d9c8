import { asError } from "../api/errors";
import { on } from "../api/events";
import type { LanyardError, Step } from "../api/types";

export interface Job {
  /** The broker announces steps and progress under it. */
  job: string;
  signal: AbortSignal;
}

/** Work that the owner started: whether it runs, how far it is, and how it failed. */
export class Task {
  busy = $state(false);
  error = $state.raw<LanyardError>();
  steps = $state.raw<Step[]>([]);
  progress = $state.raw<{ done: number; total: number }>();
  #abort = new AbortController();

  /** Gives nothing if the work failed or was cancelled, or if other work is still running. */
  async run<Result>(work: (job: Job) => Promise<Result>): Promise<Result | undefined> {
    if (this.busy) return;
    const job = crypto.randomUUID();
    this.#abort = new AbortController();
    this.clear();
    this.busy = true;
    const stops = [
      on("step", (event) => event.job === job && (this.steps = [...this.steps, event.step])),
      on("progress", (event) => event.job === job && (this.progress = event)),
    ];
    try {
      return await work({ job, signal: this.#abort.signal });
    } catch (thrown) {
      const error = asError(thrown);
      if (error.error === "cancelled") this.clear();
      else [this.error, this.steps] = [error, error.steps ?? this.steps];
    } finally {
      stops.forEach((stop) => stop());
      this.busy = false;
    }
  }

  cancel() {
    this.#abort.abort();
  }

  clear() {
    this.error = this.progress = undefined;
    this.steps = [];
  }
}
