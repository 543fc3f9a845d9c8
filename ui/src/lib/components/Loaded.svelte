<!-- Shows what was read, why it could not be, or a placeholder until one of the two. -->
<script lang="ts" generics="Value">
  import type { Snippet } from "svelte";
  import type { Live } from "../state/live.svelte";
  import Button from "./Button.svelte";
  import ErrorNotice from "./ErrorNotice.svelte";

  let { live, children }: { live: Live<Value>; children: Snippet<[Value]> } = $props();
</script>

<ErrorNotice error={live.error}>
  {#snippet actions()}<Button onclick={() => live.reload()}>Try again</Button>{/snippet}
</ErrorNotice>
{#if live.value !== undefined}
  {@render children(live.value)}
{:else if !live.error}
  <div role="status" aria-label="Loading"></div>
{/if}

<style>
  /* Most reads are over before it fades in. */
  div {
    height: 160px;
    border-radius: var(--radius-large);
    background: var(--hover);
    animation: appear 0.3s 0.25s backwards;
  }
  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
