<!-- What goes from runtimes' files and what comes, with the broker's notes. -->
<script lang="ts">
  import FileText from "@lucide/svelte/icons/file-text";
  import type { Edits } from "$lib/api/types";
  import Notice from "$lib/components/Notice.svelte";
  import { inert } from "$lib/text";

  let { edits }: { edits: Edits } = $props();

  const lines = (text: string) => (text ? inert(text).trimEnd().split("\n") : []);
</script>

{#each edits.changes as { path, removed, added }, at (at)}
  <figure>
    <figcaption class="row muted"><FileText /><code class="grow">{inert(path)}</code></figcaption>
    <div class="mono">
      {#each lines(removed) as line, at (at)}<del data-tone="bad">{line}</del>{/each}
      {#each lines(added) as line, at (at)}<ins data-tone="good">{line}</ins>{/each}
    </div>
  </figure>
{/each}
{#each edits.notes as note, at (at)}<Notice title={inert(note)} />{/each}

<style>
  figure {
    flex: none;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }
  figcaption {
    padding: 6px 10px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }
  ins,
  del {
    display: block;
    min-height: 1lh;
    padding: 0 12px 0 34px;
    background: var(--tone-soft);
    text-decoration: none;
    white-space: pre-wrap;
  }
  :is(ins, del)::before {
    float: left;
    margin-left: -20px;
    color: var(--tone);
    content: "+";
  }
  del:is(del)::before {
    content: "−";
  }
  div > :first-child {
    padding-top: 6px;
  }
  div > :last-child {
    padding-bottom: 6px;
  }
</style>
