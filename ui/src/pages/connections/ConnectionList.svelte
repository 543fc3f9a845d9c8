<!-- Renders only the rows in view. -->
<script lang="ts">
  import type { ConnectionView } from "$lib/api/types";
  import { InView } from "$lib/state/in-view.svelte";
  import ConnectionRow from "./ConnectionRow.svelte";

  let { connections }: { connections: ConnectionView[] } = $props();

  const HEIGHT = 62;
  const inView = new InView(() => connections.length, HEIGHT);
  const { first, end } = $derived(inView);
</script>

<ul
  class="card list"
  style:--height="{HEIGHT}px"
  style:padding-block="{first * HEIGHT}px {(connections.length - end) * HEIGHT}px"
  {@attach inView.follow}
>
  {#each connections.slice(first, end) as connection, at (connection.id)}
    <ConnectionRow {connection} place={first + at + 1} of={connections.length} />
  {/each}
  {#if connections.length === 0}<li class="muted">No connection matches.</li>{/if}
</ul>
