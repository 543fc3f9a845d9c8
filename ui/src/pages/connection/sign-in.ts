import { on } from "$lib/api/events";
import * as api from "$lib/api/owner";
import { claimDeepLink, openLink } from "$lib/api/shell";
import type { ConnectionId, ConnectionView } from "$lib/api/types";
import type { Job } from "$lib/state/task.svelte";
import { toasts } from "$lib/state/toasts.svelte";

/** The sign-ins that this window began. The CLI opens the browser for its own. */
const begun = new Set<ConnectionId>();

export async function beginSignIn(id: ConnectionId, { job, signal }: Job, nextCallback = false) {
  const body = { deep_link: await claimDeepLink(), next_callback: nextCallback, job };
  const waiting = await api.connect(id, body, signal);
  if (!waiting) return;
  begun.add(id);
  await openInBrowser(waiting.link);
}

export function followMovedSignIns() {
  on("sign_in_moved", ({ connection, link }) => begun.has(connection) && void openInBrowser(link));
  on("signed_in", ({ connection }) => begun.delete(connection));
}

/** Without a browser the sign-in still waits, and its link can be copied. */
export const openInBrowser = (link: string) => toasts.attempt(() => openLink(link));

export const takesToken = ({ sign_in }: ConnectionView) => sign_in === "bearer" || sign_in === "api_key";

/** The one button that fits, if the connection needs the owner to sign in. */
export function signInAction(connection: ConnectionView): string | undefined {
  if (connection.signing_in) return;
  if (connection.status === "active")
    return connection.trouble?.fix?.kind === "connect" ? "Connect again" : undefined;
  if (takesToken(connection)) return "Replace token";
  return { pending: "Connect", expired: "Reconnect", revoked: "Connect again" }[connection.status];
}
