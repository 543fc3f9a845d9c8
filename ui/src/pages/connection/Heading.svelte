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
    <p class="muted row">
      <span class="host clip">{connection.host}</span>
      {#if connection.label}· <bdi class="clip">{inert(connection.label)}</bdi>{/if}
    </p>
  </div>
  {@render children()}
</header>

<style>
  .host {
    flex: none;
    max-width: 100%;
  }
  header {
    flex: none;
    gap: 12px;
  }
</style>
