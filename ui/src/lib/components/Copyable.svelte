<script lang="ts">
  import CopyButton from "./CopyButton.svelte";

  let { text, label }: { text: string; label: string } = $props();
</script>

<span class="row"><code>{text}</code><CopyButton {text} {label} bare /></span>

<style>
  span {
    position: relative;
    gap: 2px;
    margin: -5px 0;
  }
</style>
