<script lang="ts">
  import type { Edits } from "$lib/api/types";
  import Loaded from "$lib/components/Loaded.svelte";
  import { fromFiles } from "./agents.svelte";
  import Changes from "./Changes.svelte";

  let { read }: { read: () => Promise<Edits> } = $props();

  const live = fromFiles(() => read());

  export const isShown = () => live.value !== undefined && !live.error;
</script>

<Loaded {live}>
  {#snippet children(edits)}
    <!-- After a failure these are the changes for an earlier choice. -->
    {#if !live.error}<Changes {edits} />{/if}
  {/snippet}
</Loaded>
