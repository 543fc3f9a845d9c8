import { createSubscriber } from "svelte/reactivity";

const everySecond = createSubscriber((update) => {
  const timer = setInterval(update, 1000);
  return () => clearInterval(timer);
});

/** The time. Whatever shows it is kept up to date. */
export function now(): number {
  everySecond();
  return Date.now();
}
