<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    hint?: string;
    /** The label is for screen readers only. */
    bare?: boolean;
    children: Snippet<[{ id: string; "aria-describedby"?: string }]>;
  }

  let { label, hint, bare = false, children }: Props = $props();
  const id = $props.id();
</script>

<div class="stack tight field">
  <label for={id} class={bare ? "unseen" : "label"}>{label}</label>
  {@render children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
  {#if hint}<p id="{id}-hint" class="muted small">{hint}</p>{/if}
</div>

<style>
  .field {
    position: relative;
  }
  :global(.row) > .field {
    flex: 1;
  }
</style>
