<script lang="ts">
  import { inert } from "../text";

  let { text, label }: { text: string; label: string } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<pre role="group" aria-label={label} tabindex="0">{inert(text)}</pre>

<style>
  pre {
    flex: none;
    max-height: 320px;
    padding: 10px 12px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
    white-space: pre-wrap;
  }
</style>
