// The only door to the Rust side.

import { Channel, invoke } from "@tauri-apps/api/core";
import type { ConnectionId, Event, LanyardError } from "./types";

/** The broker's events, and the shell's own (`Message` in `src-tauri/src/pages.rs`). */
export type Message =
  | Event
  | { event: "broker_gone"; error: LanyardError }
  | { event: "show_add"; url: string }
  | { event: "show_connection"; connection: ConnectionId }
  | { event: "show_approvals" }
  | { event: "link_failed"; error: LanyardError };

export type Method = "GET" | "POST" | "PATCH" | "DELETE";
export type ExportFormat = "csv" | "jsonl";

/** Takes and gives JSON text. */
export async function request(method: Method, path: string, body: string, signal?: AbortSignal) {
  const id = crypto.randomUUID();
  signal?.addEventListener("abort", () => void invoke("cancel", { id }));
  return new TextDecoder().decode(await invoke<ArrayBuffer>("request", { id, method, path, body }));
}

export const listen = (hear: (message: Message) => void) =>
  invoke<null>("listen", { channel: new Channel(hear) });
export const unlock = (passphrase?: string) => invoke<null>("unlock", { passphrase });
export const createVault = (passphrase?: string) => invoke<null>("create_vault", { passphrase });
export const claimDeepLink = () => invoke<boolean>("claim_deep_link");
export const openLink = (link: string) => invoke<null>("open_link", { link });
export const startAtLogin = (enabled?: boolean) => invoke<boolean>("start_at_login", { enabled });
export const saveActivity = (format: ExportFormat, query: string) =>
  invoke<string>("save_activity", { format, query });
export const choosePath = (title: string, folder = false) =>
  invoke<string | null>("choose_path", { title, folder });
export const saveSetup = () => invoke<string | null>("save_setup");
export const setLeaving = (isLeaving: boolean) => invoke<null>("set_leaving", { isLeaving });
export const quit = () => invoke<null>("quit");
