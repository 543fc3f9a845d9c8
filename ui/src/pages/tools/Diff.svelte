<script lang="ts">
  import { diffWordsWithSpace } from "diff";
  import { inert } from "$lib/text";

  let { before, after }: { before: string; after: string } = $props();

  // Texts that differ too much to compare in good time are shown whole, one after the other.
  const parts = $derived(
    diffWordsWithSpace(inert(before), inert(after), { maxEditLength: 1000 }) ?? [
      { value: inert(before), added: false, removed: true },
      { value: inert(after), added: true, removed: false },
    ],
  );
</script>

<pre>{#each parts as { value, added, removed }, at (at)}{#if added}<ins>{value}</ins>{:else if removed}<del
        >{value}</del
      >{:else}{value}{/if}{/each}</pre>

<style>
  pre {
    padding: 10px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    white-space: pre-wrap;
  }
  ins {
    background: var(--good-soft);
    color: var(--good);
    text-decoration: none;
  }
  del {
    background: var(--bad-soft);
    color: var(--bad);
  }
</style>
