<!-- The form, and then what came of it. -->
<script lang="ts">
  import { runtimes } from "$lib/api/runtimes";
  import type { ConnectionId, Via } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { announce, type Given } from "./agents.svelte";
  import AttachForm from "./AttachForm.svelte";
  import Entry from "./Entry.svelte";

  interface Props {
    connection?: ConnectionId;
    agent?: string;
    via?: Via;
    /** Called in place of showing the result, when nothing is left for the owner to do. */
    ondone?: () => void;
  }

  let { connection, agent, via, ondone }: Props = $props();

  const live = new Live(runtimes);
  let result = $state.raw<Given>();

  function onattached(given: Given) {
    if (!ondone || given.http || !given.isWritten) return void (result = given);
    announce(`Attached to ${given.entries.agent}.`, given.entries);
    ondone();
  }
</script>

{#if result}
  <Entry {...result} />
  {#if !ondone}<div><Button onclick={() => (result = undefined)}>Attach another agent</Button></div>{/if}
{:else}
  <Loaded {live}>
    {#snippet children(runtimes)}<AttachForm {runtimes} {connection} {agent} {via} {onattached} />{/snippet}
  </Loaded>
{/if}
