import { listen, type Message } from "./shell";

export type Kind = Message["event"];

const listeners = new Set<(message: Message) => void>();

/** Call it once, when the page's own listeners are in place. */
export const startListening = () => listen((message) => listeners.forEach((hear) => hear(message)));

/** Returns the function that stops listening. */
export function on<K extends Kind>(kind: K, hear: (message: Extract<Message, { event: K }>) => void) {
  const listener = (message: Message) => {
    if (message.event === kind) hear(message as Extract<Message, { event: K }>);
  };
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
