<!-- Attaches connections to an agent, and then shows the agent's entry. -->
<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionId, Entries, Start } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { Task } from "$lib/state/task.svelte";
  import Entry from "./Entry.svelte";
  import StartChoice from "./StartChoice.svelte";

  /** Without `connection`, the owner ticks them. */
  let props: { connection?: ConnectionId; agent?: string } = $props();

  const broker = useBroker();
  const task = new Task();
  let agent = $state(untrack(() => props.agent ?? broker.agents[0] ?? "claude-code"));
  let chosen = $state(untrack(() => (props.connection ? [props.connection] : [])));
  let start = $state<Start>("ask_before_writes");
  let http = $state(false);
  let entries = $state.raw<Entries>();

  function choose(id: ConnectionId, isChosen: boolean) {
    chosen = isChosen ? [...chosen, id] : chosen.filter((other) => other !== id);
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    entries = await task.run(() => api.attach({ agent, connections: chosen, start, http }));
  }
</script>

{#if entries}
  <Entry {entries} {http} />
{:else}
  <form class="stack" onsubmit={submit}>
    <TextField
      label="Agent"
      hint="A runtime such as claude-code or codex, or any name you like."
      required
      bind:value={agent}
    />
    {#if !props.connection}
      <fieldset class="columns">
        <legend class="label">Connections</legend>
        {#each broker.connections.value ?? [] as { id, name } (id)}
          <Checkbox label={name} bind:checked={() => chosen.includes(id), (is) => choose(id, is)} />
        {/each}
      </fieldset>
    {/if}
    <StartChoice bind:value={start} />
    <ErrorNotice error={task.error} />
    <div class="row">
      <div class="grow"><Checkbox label="Use HTTP instead of stdio" bind:checked={http} /></div>
      <Button kind="primary" type="submit" busy={task.busy} disabled={chosen.length === 0}>Attach</Button>
    </div>
  </form>
{/if}

<style>
  fieldset {
    row-gap: 4px;
  }
  legend {
    padding: 0 0 4px;
  }
</style>
