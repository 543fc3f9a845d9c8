<!-- Agents by connections. With many of either it scrolls, the names stay in view, and far columns are left out. -->
<script lang="ts">
  import type { AgentName, AgentView, ConnectionView } from "$lib/api/types";
  import { InView } from "$lib/state/in-view.svelte";
  import { router } from "$lib/state/route.svelte";
  import { STATUS } from "$lib/words";
  import AgentDialog from "./AgentDialog.svelte";
  import AgentLabel from "./AgentLabel.svelte";
  import Cell from "./Cell.svelte";

  let { views, connections }: { views: AgentView[]; connections: ConnectionView[] } = $props();

  const WIDTH = 150;
  const inView = new InView(() => connections.length, WIDTH, "left");
  const { first, end } = $derived(inView);
  const columns = $derived(connections.slice(first, end));
  let opened = $state<AgentName>();
  const shown = $derived(views.find((it) => it.agent === opened));

  // A named agent goes with its last attachment, and its dialog must not come back with it.
  $effect(() => {
    if (!shown) opened = undefined;
  });
</script>

{#snippet gap(count: number)}
  {#if count}<td aria-hidden="true" style:width="{count * WIDTH}px"></td>{/if}
{/snippet}

<div class="card">
  <div class="viewport">
    <table
      aria-label="Agents by connections"
      aria-colcount={connections.length + 1}
      style:--width="{connections.length * WIDTH}px"
      {@attach inView.follow}
    >
      <thead>
        <tr>
          <th scope="col" class="first muted small">Agent</th>
          {@render gap(first)}
          {#each columns as { id, name, status }, at (id)}
            <th scope="col" aria-colindex={first + at + 2}>
              <button class="clip" title={name} onclick={() => router.go({ page: "connection", id })}>
                {name}
              </button>
              {#if status !== "active"}
                <span class="small toned" data-tone={STATUS[status].tone}>{STATUS[status].label}</span>
              {/if}
            </th>
          {/each}
          {@render gap(connections.length - end)}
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
            {@render gap(first)}
            {#each columns as connection, at (connection.id)}
              <td aria-colindex={first + at + 2}>
                <Cell {view} {connection} onmore={() => (opened = view.agent)} />
              </td>
            {/each}
            {@render gap(connections.length - end)}
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
</div>

{#if shown}<AgentDialog view={shown} onclose={() => (opened = undefined)} />{/if}

<style>
  /* What scrolls keeps clear of the corners, as in VirtualTable. */
  .card {
    padding-block: 6px;
  }
  .viewport {
    max-height: calc(100vh - 134px);
    overflow: auto;
    scroll-padding: 40px 0 0 190px;
  }
  table {
    width: max(100%, 190px + var(--width));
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
    padding-block: 4px 9px;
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
