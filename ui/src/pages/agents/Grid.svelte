<!-- Agents by connections. With many of either it scrolls, and the names stay in view. -->
<script lang="ts">
  import type { AgentName, AgentView, ConnectionView } from "$lib/api/types";
  import { router } from "$lib/state/route.svelte";
  import { STATUS } from "$lib/words";
  import AgentDialog from "./AgentDialog.svelte";
  import AgentLabel from "./AgentLabel.svelte";
  import Cell from "./Cell.svelte";

  let { views, connections }: { views: AgentView[]; connections: ConnectionView[] } = $props();

  let opened = $state<AgentName>();
  const shown = $derived(views.find((it) => it.agent === opened));

  // A named agent goes with its last attachment, and its dialog must not come back with it.
  $effect(() => {
    if (!shown) opened = undefined;
  });
</script>

<div class="card">
  <table aria-label="Agents by connections" style:--columns={connections.length}>
    <thead>
      <tr>
        <th scope="col" class="first muted small">Agent</th>
        {#each connections as { id, name, status } (id)}
          <th scope="col">
            <button class="clip" title={name} onclick={() => router.go({ page: "connection", id })}>
              {name}
            </button>
            {#if status !== "active"}
              <span class="small toned" data-tone={STATUS[status].tone}>{STATUS[status].label}</span>
            {/if}
          </th>
        {/each}
      </tr>
    </thead>
    <tbody>
      {#each views as view (view.agent)}
        <tr>
          <th scope="row" class="first">
            <button class="row" aria-haspopup="dialog" onclick={() => (opened = view.agent)}>
              <span class="unseen">Details of {view.agent}</span>
              <AgentLabel {view} />
            </button>
          </th>
          {#each connections as connection (connection.id)}
            <td><Cell {view} {connection} onmore={() => (opened = view.agent)} /></td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

{#if shown}<AgentDialog view={shown} onclose={() => (opened = undefined)} />{/if}

<style>
  div {
    max-height: calc(100vh - 120px);
    overflow: auto;
    scroll-padding: 40px 0 0 190px;
  }
  table {
    width: max(100%, 190px + var(--columns) * 150px);
    border-spacing: 0;
    table-layout: fixed;
  }
  th,
  td {
    padding: 0 4px 0 14px;
    background: var(--surface);
    font-weight: 500;
    text-align: left;
  }
  tbody tr > * {
    height: 50px;
  }
  tbody tr + tr > * {
    border-top: 1px solid var(--line);
  }
  tbody tr:hover > * {
    background: var(--sunken);
  }
  thead th {
    position: sticky;
    top: 0;
    padding-block: 9px;
    border-bottom: 1px solid var(--line);
  }
  .first {
    position: sticky;
    left: 0;
    width: 190px;
    padding-right: 10px;
    border-right: 1px solid var(--line);
  }
  thead {
    position: sticky;
    top: 0;
    z-index: 2;
  }
  thead .first {
    z-index: 1;
  }
  button {
    max-width: 100%;
  }
  thead button {
    display: block;
    font-weight: 600;
  }
  thead button:hover,
  button:hover :global(strong) {
    text-decoration: underline;
  }
</style>
