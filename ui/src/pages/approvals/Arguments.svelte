<!-- Every value that will be sent, whole. -->
<script lang="ts">
  import type { SvelteSet } from "svelte/reactivity";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import type { Leaf } from "$lib/json";
  import { inert } from "$lib/text";

  /** With `picked`, values can be ticked. It holds their places in `leaves`. */
  let { leaves, picked }: { leaves: Leaf[]; picked?: SvelteSet<number> } = $props();
</script>

<ul class="card list" aria-label="Arguments">
  {#each leaves as { path, text, isString }, at (at)}
    {const name = $derived(inert(path.join(".")))}
    <li>
      <div class="name muted mono">
        {#if picked}
          <Checkbox
            label={name}
            bind:checked={() => picked.has(at), (is) => (is ? picked.add(at) : picked.delete(at))}
          />
        {:else}
          {name}
        {/if}
      </div>
      <pre class={{ literal: !isString || !text }}>{inert(text) || '""'}</pre>
    </li>
  {:else}
    <li class="muted">No arguments</li>
  {/each}
</ul>

<style>
  li {
    display: flex;
    gap: 12px;
    padding: 7px 12px;
  }
  .name {
    flex: 0 0 min(30%, 160px);
  }
  pre {
    min-width: 0;
    white-space: pre-wrap;
  }
  /* So that the number 5 and the text "5" differ. */
  .literal {
    color: var(--accent-text);
  }
</style>
