<script lang="ts">
  import type { Activity } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Marked from "$lib/components/Marked.svelte";
  import { shortTime } from "$lib/format";
  import { inert } from "$lib/text";
  import { OUTCOME, VERDICT } from "$lib/words";

  let { activity, search, onopen }: { activity: Activity; search: string; onopen: () => void } = $props();
  const outcome = $derived(OUTCOME[activity.outcome]);
</script>

<div role="cell" class="muted small number">{shortTime(activity.at)}</div>
<div role="cell" class="clip">
  {activity.agent ?? (activity.decision === "housekeeping" ? "Lanyard" : "You")}
</div>
<div role="cell" class="row">
  <button class="clip" onclick={onopen}>
    <strong><Marked text={activity.tool ?? activity.method} {search} /></strong>
    <span class="muted small">{activity.connection ?? activity.host}</span>
  </button>
</div>
<div role="cell" class="row"><Badge {...VERDICT[activity.decision]} /></div>
<div role="cell" class="optional clip muted small">{inert(activity.rule)}</div>
<div role="cell" class="toned small" data-tone={outcome.tone}>{outcome.label}</div>

<style>
  button {
    outline: none;
  }
  strong {
    margin-right: 2px;
    font-weight: 500;
  }
  /* The whole row opens the call. */
  button::after {
    position: absolute;
    inset: 0;
    content: "";
  }
  button:focus-visible::after {
    outline: 2px solid var(--accent-text);
    outline-offset: -2px;
  }
</style>
