import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls until `look` returns something truthy, and returns that. */
export async function until<T>(
  what: string,
  look: () => T | Promise<T>,
  millis = 30_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + millis;
  for (;;) {
    const seen = await look();
    if (seen) return seen as Exclude<NonNullable<T>, false>;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(20);
  }
}
