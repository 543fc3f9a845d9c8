import type { Attachment } from "svelte/attachments";
import { on } from "svelte/events";
import { innerHeight, innerWidth } from "svelte/reactivity/window";

// Enough for Tab to reach the next item before it is in view.
const MARGIN = 3;

/** Which items of a long list are in the window or near it, so that only those need be rendered. */
export class InView {
  /** Pixels of the list that have left the window. Below zero, the list begins that far inside it. */
  #passed = $state(-Infinity);
  readonly #count: () => number;
  readonly #size: number;
  readonly #edge: "top" | "left";

  /** There are `count()` items of `size` pixels, and the first is at the list's `edge`. */
  constructor(count: () => number, size: number, edge: "top" | "left" = "top") {
    this.#count = count;
    this.#size = size;
    this.#edge = edge;
  }

  get first() {
    // A list that has just become shorter may end before the place that it was scrolled to.
    const top = Math.min(this.#passed / this.#size, this.#count() - this.#fitting);
    return Math.max(0, Math.floor(top) - MARGIN);
  }

  get end() {
    return Math.min(
      this.#count(),
      Math.ceil(Math.max(0, this.#passed / this.#size + MARGIN) + this.#fitting),
    );
  }

  get #fitting() {
    return ((this.#edge === "top" ? innerHeight : innerWidth).current ?? 0) / this.#size;
  }

  /** For the list's element, which has the length of all the items. Whatever scrolls it is heard. */
  readonly follow: Attachment = (list) => {
    const measure = () => (this.#passed = -list.getBoundingClientRect()[this.#edge]);
    this.#passed = -Infinity;
    return on(window, "scroll", measure, { capture: true });
  };
}
