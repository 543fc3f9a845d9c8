<!-- Outside text, with what was searched for marked. -->
<script lang="ts">
  import { inert, splitAtMatches } from "../text";

  let { text, search }: { text: string; search: string } = $props();
</script>

{#each splitAtMatches(inert(text), search) as piece, at (at)}
  {#if at % 2}<mark>{piece}</mark>{:else}{piece}{/if}
{/each}
