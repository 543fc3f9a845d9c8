import type { Writable } from "node:stream";

/** Writes for as long as the other side takes it. */
export class Flood {
  bytes = 0;
  count = 0;
  #isStopped = false;

  constructor(to: Writable, piece: (count: number) => string) {
    const pour = () => {
      if (this.#isStopped || to.destroyed) return;
      const text = piece(this.count++);
      this.bytes += text.length;
      if (to.write(text)) setImmediate(pour);
      else to.once("drain", pour);
    };
    pour();
  }

  stop(): void {
    this.#isStopped = true;
  }
}

/** Writes `start`, and then `drop` a hundred times a second until the other side hangs up. */
export function trickle(to: Writable, start: string, drop: string): void {
  to.write(start);
  const timer = setInterval(() => to.write(drop), 10);
  to.on("close", () => clearInterval(timer));
}

/** A log notification of about that many bytes, as an event. */
export function logEvent(bytes: number): string {
  const params = { level: "info", data: "x".repeat(bytes) };
  return `data: ${JSON.stringify({ jsonrpc: "2.0", method: "notifications/message", params })}\n\n`;
}
