import * as api from "$lib/api/owner";
import type { ChangeRules, ConnectionId, Policy, Rule, Scope, Subject } from "$lib/api/types";
import { count, listed } from "$lib/format";
import { toasts } from "$lib/state/toasts.svelte";

/** A rule with no condition and no end. */
export const setting = (scope: Scope, subject: Subject, policy: Policy): Rule => ({
  scope,
  subject,
  policy,
  when: [],
  expires_at: null,
  run: null,
});

/** Makes the change as one batch, then says so and offers to undo it. */
export async function changeRules(id: ConnectionId, change: Partial<ChangeRules>, text: string) {
  const { undo, keep_their_own: kept, notes } = await api.changeRules(id, change);
  const names = kept.length > 5 ? count(kept.length, "tool") : listed(kept);
  const detail = [
    ...(kept.length ? [`Left with a setting of their own: ${names}.`] : []),
    ...notes.slice(0, 3),
  ];
  toasts.show({ text, detail: detail.join(" "), undo: () => api.changeRules(id, undo) });
}
