import { on } from "svelte/events";
import type { AgentName, AgentView, Edits, Entries, Via } from "$lib/api/types";
import { Live } from "$lib/state/live.svelte";
import { toasts } from "$lib/state/toasts.svelte";

export interface Given {
  entries: Entries;
  http: boolean;
  /** The entries are in the runtime's file, so there is nothing to copy. */
  isWritten?: boolean;
}

export const VIA: Record<Via, string> = { stdio: "stdio", http: "HTTP", socket: "Its own socket" };

/** Something read from runtimes' files. They change unannounced, so it is read again on coming back. */
export function fromFiles<Value>(read: () => Promise<Value>): Live<Value> {
  const live = new Live(read);
  $effect(() => on(window, "focus", () => void live.reload()));
  return live;
}

/** The part of the name before its project. */
export const runtimeOf = (agent: AgentName) => agent.replace(/@.*/s, "");
export const titleOf = ({ agent, runtime }: AgentView) => runtime?.title ?? runtimeOf(agent);

/** A message with notes stays until it is dismissed. */
export function announce(text: string, { notes }: Edits) {
  toasts.show(notes.length ? { text, detail: notes.join(" "), tone: "neutral" } : { text });
}
