<script lang="ts">
  import { diffLines } from "diff";
  import { inert } from "$lib/text";

  let { before, after }: { before: string; after: string } = $props();

  // Texts that differ too much to compare in good time are shown whole, one after the other.
  const parts = $derived(
    diffLines(inert(before), inert(after), { maxEditLength: 1000 }) ?? [
      { value: inert(before), added: false, removed: true },
      { value: inert(after), added: true, removed: false },
    ],
  );
</script>

<div class="diff mono">
  {#each parts as { value, added, removed }, at (at)}
    <svelte:element this={added ? "ins" : removed ? "del" : "span"}>{value}</svelte:element>
  {/each}
</div>

<style>
  .diff {
    flex: none;
    padding: 6px 0;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }
  .diff > * {
    display: block;
    padding: 0 12px 0 26px;
    text-decoration: none;
    white-space: pre-wrap;
  }
  .diff > ::before {
    float: left;
    margin-left: -16px;
  }
  span {
    color: var(--muted);
  }
  ins {
    background: var(--good-soft);
    color: var(--good);
  }
  ins::before {
    content: "+";
  }
  del {
    background: var(--bad-soft);
    color: var(--bad);
  }
  del::before {
    content: "−";
  }
</style>
