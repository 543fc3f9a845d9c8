<!-- Shows an agent's entries, for stdio or with new HTTP keys. -->
<script lang="ts">
  import Braces from "@lucide/svelte/icons/braces";
  import * as api from "$lib/api/owner";
  import type { AgentName, Entries } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import Entry from "./Entry.svelte";

  let { agent }: { agent: AgentName } = $props();

  let shown = $state.raw<{ entries: Entries; http: boolean }>();
  const load = (http: boolean) =>
    toasts.attempt(async () => (shown = { entries: await api.exportEntries({ agent, http }), http }));
</script>

<Button kind="quiet" icon={Braces} aria-label="Entry of {agent}" onclick={() => load(false)}>Entry</Button>

{#if shown}
  <Dialog title="Entry of {agent}" wide onclose={() => (shown = undefined)}>
    <Entry {...shown} />
    {#if !shown.http}<div><Button onclick={() => load(true)}>Issue HTTP keys instead</Button></div>{/if}
  </Dialog>
{/if}
