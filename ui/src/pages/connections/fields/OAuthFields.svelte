<script lang="ts">
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Pairs from "$lib/components/Pairs.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { inert } from "$lib/text";
  import { AUTH_METHOD, options } from "$lib/words";
  import type { Draft } from "../draft";
  import ClientFields from "./ClientFields.svelte";
  import EndpointFields from "./EndpointFields.svelte";
  import ScopeFields from "./ScopeFields.svelte";

  let { draft = $bindable(), offeredScopes }: { draft: Draft; offeredScopes?: string[] } = $props();
</script>

<ScopeFields bind:scopes={draft.scopes} offered={offeredScopes} />

<Disclosure label="Your own OAuth app">
  <ClientFields bind:draft />
  <div class="columns">
    <Select
      label="Auth method"
      options={[{ value: "", label: "As the issuer prefers" }, ...options(AUTH_METHOD)]}
      bind:value={draft.authMethod}
    />
    <TextField label="Another redirect URI" placeholder="Optional" bind:value={draft.redirectUri} />
  </div>
  <TextField
    label="Or the URL of your client ID metadata document"
    placeholder="Optional"
    bind:value={draft.clientMetadataUrl}
  />
</Disclosure>

<Disclosure label="Endpoints and parameters">
  <p class="muted">Only a server with no OAuth metadata needs its endpoints entered.</p>
  <EndpointFields bind:draft />
  <TextField label="Audience" placeholder="Optional" bind:value={draft.audience} />
  <Pairs noun="authorize parameter" bind:pairs={draft.authorizeParams} />
</Disclosure>

<Disclosure label="Departures from the specification">
  <Checkbox label="Assume PKCE although the issuer does not advertise it" bind:checked={draft.assumePkce} />
  <Checkbox label="Send no resource parameter" bind:checked={draft.omitResource} />
  {#if draft.issuerPair}
    <Checkbox
      label={inert(`Treat ${draft.issuerPair.listed} and ${draft.issuerPair.claimed} as one issuer`)}
      bind:checked={() => true, () => (draft.issuerPair = null)}
    />
  {/if}
  {#if draft.resource}
    <Checkbox
      label={inert(`Accept ${draft.resource} as this server's resource`)}
      bind:checked={() => true, () => (draft.resource = null)}
    />
  {/if}
</Disclosure>
