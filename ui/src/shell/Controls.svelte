<!-- How the broker stands, and the two switches that stop everything. -->
<script lang="ts">
  import Lock from "@lucide/svelte/icons/lock";
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import * as api from "$lib/api/owner";
  import type { BrokerStatus } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  let { status, isGone }: { status: BrokerStatus; isGone: boolean } = $props();
</script>

<div class="controls row">
  <div class="grow row" role="status">
    {#if isGone}
      <Badge label="Stopped" tone="bad" dot />
    {:else if status.paused}
      <Badge label="Paused" tone="warn" dot />
    {:else}
      <Badge label="Running" tone="good" dot />
    {/if}
  </div>
  <Button
    kind="quiet"
    icon={status.paused ? Play : Pause}
    label={status.paused ? "Resume agents" : "Pause all agents"}
    onclick={() => toasts.attempt(status.paused ? api.resume : api.pause)}
  />
  <Button kind="quiet" icon={Lock} label="Lock the vault" onclick={() => toasts.attempt(api.lock)} />
</div>

<style>
  .controls {
    gap: 0;
    margin-top: auto;
    padding: 10px 0 0 6px;
    border-top: 1px solid var(--line);
  }
</style>
