<script lang="ts">
  import TextField from "$lib/components/TextField.svelte";
  import type { Draft } from "../draft";

  let { draft = $bindable() }: { draft: Draft } = $props();
</script>

<div class="columns">
  <TextField label="Authorize URL" bind:value={draft.authorizeUrl} />
  <TextField label="Token URL" bind:value={draft.tokenUrl} />
  <TextField label="Revocation URL" placeholder="Optional" bind:value={draft.revocationUrl} />
</div>
