<script lang="ts">
  import type { Snippet } from "svelte";
  import type { ConnectionView } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import { inert } from "$lib/text";
  import StatusBadges from "./StatusBadges.svelte";

  let { connection, children }: { connection: ConnectionView; children: Snippet } = $props();
</script>

<header class="row">
  <Avatar name={connection.name} size={42} />
  <div class="grow">
    <div class="row">
      <h1 class="clip">{connection.name}</h1>
      <StatusBadges {connection} />
    </div>
    <p class="muted clip">
      {connection.host}{#if connection.label}&ensp;·&ensp;<bdi>{inert(connection.label)}</bdi>{/if}
    </p>
  </div>
  {@render children()}
</header>

<style>
  header {
    flex: none;
    gap: 12px;
  }
</style>
