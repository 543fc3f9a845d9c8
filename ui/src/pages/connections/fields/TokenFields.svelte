<script lang="ts">
  import TextField from "$lib/components/TextField.svelte";
  import type { Draft } from "../draft";

  let { draft = $bindable(), placeholder }: { draft: Draft; placeholder?: string } = $props();
  const isKey = $derived(draft.signIn === "api_key");
</script>

<div class="columns">
  <TextField label={isKey ? "API key" : "Token"} type="password" {placeholder} bind:value={draft.token} />
  {#if isKey}<TextField label="Header" placeholder="X-API-Key" bind:value={draft.apiKeyHeader} />{/if}
</div>
