<!-- What waits, one at a time. A newcomer goes to the back, and never replaces what is being read. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Button from "$lib/components/Button.svelte";
  import type { Waiting } from "$lib/state/broker.svelte";
  import ApprovalCard from "./ApprovalCard.svelte";
  import ConfirmationCard from "./ConfirmationCard.svelte";

  let { waiting }: { waiting: Waiting } = $props();

  let shownId = $state<string>();
  const queue = $derived([...(waiting.approvals.value ?? []), ...(waiting.confirmations.value ?? [])]);
  const at = $derived(
    Math.max(
      0,
      queue.findIndex(({ id }) => id === shownId),
    ),
  );
  const shown = $derived(queue[at]);

  $effect(() => {
    if (shown) shownId = shown.id;
  });

  const step = (by: number) => (shownId = queue.at((at + by) % queue.length)?.id);
</script>

{#if queue.length > 1}
  <div class="row">
    <p class="grow muted" role="status">{at + 1} of {queue.length} waiting</p>
    <Button kind="quiet" icon={ChevronLeft} label="Previous" onclick={() => step(-1)} />
    <Button kind="quiet" icon={ChevronRight} label="Next" onclick={() => step(1)} />
  </div>
{/if}
{#each shown ? [shown] : [] as it (it.id)}
  {#if "action" in it}<ConfirmationCard confirmation={it} />{:else}<ApprovalCard approval={it} />{/if}
{/each}

<style>
  div {
    gap: 0;
    padding: 4px 10px 4px 20px;
    border-bottom: 1px solid var(--line);
  }
</style>
