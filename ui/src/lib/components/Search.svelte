<script lang="ts">
  import Search from "@lucide/svelte/icons/search";

  let { label, value = $bindable() }: { label: string; value: string } = $props();
  let input: HTMLInputElement;

  function findShortcut(event: KeyboardEvent) {
    if (event.key !== "f" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    input.focus();
  }
</script>

<svelte:window onkeydown={findShortcut} />

<div>
  <Search />
  <input class="input" type="search" aria-label={label} placeholder={label} bind:value bind:this={input} />
</div>

<style>
  div {
    position: relative;
    flex: 1.6;
    min-width: 0;
  }
  input {
    padding-left: 29px;
  }
  input::-webkit-search-decoration,
  input::-webkit-search-cancel-button {
    display: none;
  }
  div :global(svg) {
    position: absolute;
    top: 7px;
    left: 8px;
    color: var(--muted);
  }
</style>
