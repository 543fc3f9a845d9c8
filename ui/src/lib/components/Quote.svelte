<!-- Sets a server's or a model's words apart from Lanyard's own. -->
<script lang="ts">
  import { inert } from "../text";

  let { text, source = "The server says" }: { text: string; source?: string } = $props();
</script>

<figure>
  <figcaption class="muted small">{source}</figcaption>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <p tabindex="0" dir="auto">{inert(text)}</p>
</figure>

<style>
  figure {
    padding-left: 12px;
    border-left: 3px solid var(--line-strong);
  }
  p {
    max-height: 100px;
    overflow-y: auto;
    white-space: pre-wrap;
  }
</style>
