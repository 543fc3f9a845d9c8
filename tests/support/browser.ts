import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defer, temporaryDirectory } from "./cleanup.ts";
import { until } from "./wait.ts";

export interface Visit {
  /** Where the redirects ended. */
  url: string;
  /** Absent where the last address was not fetched. */
  status?: number;
  text?: string;
}

/** Follows a link's redirects, with cookies. It stops at `stopAt`, and at any address that is not on loopback. */
export async function visit(link: string, stopAt?: RegExp): Promise<Visit> {
  const cookies = new Map<string, string>();
  let url = new URL(link);
  for (let hop = 0; hop < 20; hop++) {
    const isLocal =
      url.protocol.startsWith("http") && ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);
    if (!isLocal || stopAt?.test(url.href)) return { url: url.href };
    const headers = { cookie: [...cookies.values()].join("; "), accept: "text/html" };
    const reply = await fetch(url, { redirect: "manual", headers });
    for (const cookie of reply.headers.getSetCookie()) {
      cookies.set(cookie.replace(/=.*/, ""), cookie.replace(/;.*/, ""));
    }
    const [location, text] = [reply.headers.get("location"), await reply.text()];
    if (location === null) return { url: url.href, status: reply.status, text };
    url = new URL(location, url);
  }
  throw new Error(`${link} redirects without end`);
}

/** A stand-in for the owner's browser: a program for `BROWSER` whose links are opened in this process. */
export class Browser {
  readonly program = join(temporaryDirectory(), "browser");
  /** Every link that it was given. */
  readonly links: string[] = [];
  /** What the owner does with a link. */
  onLink: (link: string) => unknown = visit;
  #taken = 0;

  constructor() {
    const log = `${this.program}.links`;
    writeFileSync(log, "");
    writeFileSync(this.program, `#!/bin/sh\nprintf '%s\\n' "$1" >> "$0.links"\n`, { mode: 0o755 });
    const watch = setInterval(() => {
      for (const link of readFileSync(log, "utf8").split("\n").slice(this.links.length, -1)) {
        this.links.push(link);
        void this.onLink(link);
      }
    }, 20);
    defer(() => clearInterval(watch));
  }

  /** The oldest link that this has not returned yet. */
  nextLink(): Promise<string> {
    const index = this.#taken++;
    return until("a link in the browser", () => this.links[index]);
  }
}
