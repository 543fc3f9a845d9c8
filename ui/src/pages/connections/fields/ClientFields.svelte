<script lang="ts">
  import Copyable from "$lib/components/Copyable.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import type { Draft } from "../draft";

  let { draft = $bindable(), redirectUri }: { draft: Draft; redirectUri?: string } = $props();
  const { settings } = useBroker();
  const redirect = $derived(draft.redirectUri || redirectUri || settings.value?.redirect_uri || "");
</script>

<div class="stack tight">
  <p class="label">Redirect URI to register with your app</p>
  <Copyable text={redirect} label="Copy the redirect URI" />
</div>
<div class="columns">
  <TextField label="Client id" bind:value={draft.clientId} />
  <TextField label="Client secret" type="password" placeholder="Optional" bind:value={draft.clientSecret} />
</div>
