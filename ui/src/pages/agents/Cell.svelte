<!-- One agent and one connection. The tick moves only once the broker has made the change. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { AgentView, ConnectionView, DriftKind } from "$lib/api/types";
  import { START } from "$lib/words";
  import { VIA } from "./agents.svelte";
  import AttachDialog from "./AttachDialog.svelte";
  import DetachDialog from "./DetachDialog.svelte";

  let { view, connection, onmore }: { view: AgentView; connection: ConnectionView; onmore: () => void } =
    $props();

  const DRIFT: Record<DriftKind, string> = {
    missing: "Entry gone",
    stale: "Entry stale",
    bypass: "Bypassed",
  };
  const attached = $derived(view.attached.find((it) => it.connection === connection.id));
  const drift = $derived(view.drift.find((it) => it.connection === connection.id));
  const warning = $derived(drift ? DRIFT[drift.kind] : attached?.warnings.length ? "Long names" : undefined);
  const via = $derived(attached && attached.via !== "stdio" ? VIA[attached.via] : undefined);
  let asking = $state<"attach" | "detach">();
  const onclose = () => (asking = undefined);

  // Otherwise the dialog would come back with the next attachment.
  $effect(() => {
    if (asking === "detach" && !attached) onclose();
  });
</script>

<div class="row">
  <button
    class={["tick", { attached }]}
    aria-haspopup="dialog"
    aria-label={attached
      ? `Detach ${connection.name} from ${view.agent}`
      : `Attach ${connection.name} to ${view.agent}`}
    onclick={() => (asking = attached ? "detach" : "attach")}
  >
    <span>
      {#if attached}<Check />{/if}
    </span>
  </button>
  {#if attached || warning}
    <button class="more small" aria-haspopup="dialog" onclick={onmore}>
      {#if attached}<span>{START[attached.start]}</span>{/if}
      {#if warning}
        <span class="toned" data-tone="warn"><TriangleAlert />{warning}</span>
      {:else if via}
        <span class="muted">{via}</span>
      {/if}
    </button>
  {/if}
</div>

{#if asking === "attach"}
  <AttachDialog agent={view} {connection} {onclose} />
{:else if asking === "detach" && attached}
  <DetachDialog agent={view.agent} {attached} {onclose} />
{/if}

<style>
  div {
    gap: 2px;
    margin-left: -7px;
  }
  .tick {
    flex: none;
    padding: 7px;
    border-radius: var(--radius);
  }
  .tick:hover {
    background: var(--hover);
  }
  .tick span {
    display: grid;
    place-items: center;
    width: 16px;
    height: 16px;
    border: 1px solid light-dark(#9097a6, #6b717e);
    border-radius: 4px;
    color: white;
  }
  .attached span {
    border-color: transparent;
    background: var(--accent);
  }
  div :global(svg) {
    width: 12px;
    height: 12px;
    stroke-width: 2.6;
  }
  .more {
    min-height: 24px;
    line-height: 1.3;
    white-space: nowrap;
  }
  .more:hover {
    text-decoration: underline;
  }
  .more span {
    display: flex;
    align-items: center;
    gap: 4px;
  }
</style>
