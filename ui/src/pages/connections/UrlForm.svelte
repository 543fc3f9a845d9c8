<script lang="ts">
  import Button from "$lib/components/Button.svelte";

  interface Props {
    url: string;
    busy: boolean;
    onsubmit: () => void;
    oncancel: () => void;
    onedit: () => void;
  }

  let { url = $bindable(), busy, onsubmit, oncancel, onedit }: Props = $props();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    onsubmit();
  }
</script>

<form class="row" onsubmit={submit}>
  <input
    class="input"
    aria-label="Server URL"
    placeholder="Paste an MCP server's URL"
    autocomplete="off"
    spellcheck="false"
    required
    readonly={busy}
    bind:value={url}
    oninput={onedit}
    {@attach (input) => input.focus()}
  />
  {#if busy}
    <Button onclick={oncancel}>Cancel</Button>
  {:else}
    <Button kind="primary" type="submit">Discover</Button>
  {/if}
</form>

<style>
  input,
  form :global(.button) {
    height: 40px;
    padding: 0 14px;
    border-radius: 9px;
    font-size: 14px;
  }
  form :global(.button) {
    width: 104px;
  }
</style>
