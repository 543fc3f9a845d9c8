<!-- What became of one offer, with its sign-in if it needs one. -->
<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { Imported } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import Badge from "$lib/components/Badge.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { count } from "$lib/format";
  import { Live } from "$lib/state/live.svelte";
  import Changes from "../agents/Changes.svelte";
  import SignIn from "../connection/SignIn.svelte";
  import StatusBadges from "../connection/StatusBadges.svelte";

  let { outcome }: { outcome: Imported } = $props();

  const live = new Live(async () => outcome.connection && api.connection(outcome.connection.id));
  const connection = $derived(live.value ?? outcome.connection);
  // What the import said about a connection that did not work yet no longer holds once it does.
  const isCurrent = $derived(connection?.status === outcome.connection?.status);
</script>

<li class="stack" aria-label={outcome.name}>
  <div class="row">
    <Avatar name={outcome.name} />
    <div class="grow">
      <h2 class="clip">{outcome.name}</h2>
      {#if connection}
        <p class="muted small clip">
          {connection.host} · {count(connection.tools, "tool")} · {count(connection.agents.length, "agent")}
        </p>
      {/if}
    </div>
    {#if connection}<StatusBadges {connection} />{:else}<Badge label="Not imported" tone="bad" />{/if}
  </div>
  {#if isCurrent}
    <ErrorNotice error={outcome.error} />
    <Changes edits={{ changes: [], notes: outcome.notes }} />
  {/if}
  {#if live.value}<SignIn connection={live.value} />{/if}
  {#if outcome.changes.length}
    <Disclosure label="What changed in the files"><Changes edits={{ ...outcome, notes: [] }} /></Disclosure>
  {/if}
</li>
