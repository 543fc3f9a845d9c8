import { asError } from "$lib/api/errors";
import { on } from "$lib/api/events";
import * as api from "$lib/api/owner";
import type { Activity, LanyardError } from "$lib/api/types";
import { coalesced } from "$lib/coalesced";

const PAGE = 200;

/** The activity that matches one filter, newest first, read a page at a time. */
export class Feed {
  rows = $state.raw<Activity[]>();
  error = $state.raw<LanyardError>();
  /** The newest page, kept back while the owner reads. */
  newest = $state.raw<Activity[]>([]);
  #isComplete = false;
  #isReadingOlder = false;
  readonly #filter: api.Filter;

  constructor(filter: api.Filter) {
    this.#filter = { ...filter, limit: PAGE };
  }

  /** How many rows are kept back. */
  get unseen() {
    const top = this.rows?.[0]?.id ?? 0;
    return this.newest.filter(({ id }) => id > top).length;
  }

  /** Reads the newest page now and on each event. Returns the function that stops it. */
  follow() {
    const read = coalesced(() =>
      this.#read({}, (page) => {
        this.newest = page;
        if (!this.rows) this.showNewest();
      }),
    );
    read();
    return on("activity", read);
  }

  /** The page replaces the rows that it covers, whose outcomes may have come in since. */
  showNewest() {
    const page = this.newest;
    const last = page.at(-1)?.id ?? 0;
    const isJoined = this.rows?.some(({ id }) => id === last);
    if (!isJoined) this.#isComplete = page.length < PAGE;
    this.rows = [...page, ...((isJoined && this.rows?.filter(({ id }) => id < last)) || [])];
  }

  async readOlder() {
    const before = this.rows?.at(-1)?.id;
    if (before === undefined || this.#isComplete || this.#isReadingOlder) return;
    this.#isReadingOlder = true;
    await this.#read({ before }, (page) => {
      if (this.rows?.at(-1)?.id !== before) return;
      this.#isComplete = page.length < PAGE;
      this.rows = [...this.rows, ...page];
    });
    this.#isReadingOlder = false;
  }

  async #read(range: api.Filter, use: (page: Activity[]) => void) {
    try {
      use(await api.activity({ ...this.#filter, ...range }));
      this.error = undefined;
    } catch (thrown) {
      this.error = asError(thrown);
    }
  }
}
