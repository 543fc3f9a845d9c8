<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import { Collapsible } from "bits-ui";
  import type { Snippet } from "svelte";

  let {
    label,
    open = $bindable(false),
    children,
  }: { label: string; open?: boolean; children: Snippet } = $props();
</script>

<div>
  <Collapsible.Root bind:open class="stack">
    <Collapsible.Trigger class="disclosure"><ChevronRight />{label}</Collapsible.Trigger>
    <Collapsible.Content>
      {#if open}<div class="stack">{@render children()}</div>{/if}
    </Collapsible.Content>
  </Collapsible.Root>
</div>

<style>
  div :global(.disclosure) {
    display: flex;
    align-items: center;
    align-self: start;
    gap: 3px;
    margin-left: -3px;
    border-radius: 4px;
    color: var(--muted);
    font-weight: 500;
  }
  div :global(.disclosure:hover) {
    color: var(--text);
  }
  div :global(.disclosure[data-state="open"] svg) {
    rotate: 90deg;
  }
</style>
