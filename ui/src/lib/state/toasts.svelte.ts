import { asError } from "../api/errors";
import type { Tone } from "../words";

export interface Toast {
  text: string;
  detail?: string;
  tone?: Tone;
  undo?: () => Promise<unknown>;
}

const SHOWN_FOR = 8000;

/** One at a time, so that Undo always means the last change. */
class Toasts {
  current = $state.raw<Toast>();

  show(toast: Toast) {
    this.current = toast;
    // Bad news stays until it is dismissed.
    if (!toast.tone) setTimeout(() => this.current === toast && this.dismiss(), SHOWN_FOR);
  }

  dismiss() {
    this.current = undefined;
  }

  /** For small actions that have no place of their own to show a failure. */
  async attempt(work: () => Promise<unknown>) {
    try {
      await work();
    } catch (thrown) {
      const { error, detail, next } = asError(thrown);
      if (error !== "cancelled") this.show({ text: detail, detail: next, tone: "bad" });
    }
  }
}

export const toasts = new Toasts();
