<script lang="ts">
  import FileKey from "@lucide/svelte/icons/file-key";
  import Button from "$lib/components/Button.svelte";

  let { pem = $bindable(), isSaved = false }: { pem: string | null; isSaved?: boolean } = $props();
  let input: HTMLInputElement;
  let name = $state("A certificate authority of its own");

  async function read() {
    const file = input.files?.[0];
    if (file) [name, pem] = [file.name, await file.text()];
    input.value = "";
  }
</script>

<div class="row">
  <input type="file" hidden bind:this={input} onchange={read} />
  <Button icon={FileKey} onclick={() => input.click()}>Choose a CA file…</Button>
  {#if pem ?? isSaved}
    <span class="clip">{name}</span>
    <Button kind="quiet" onclick={() => (pem = "")}>Remove</Button>
  {:else}
    <span class="muted small">A PEM file, trusted for this connection only.</span>
  {/if}
</div>
