<!-- Everything about a connection but its URL. -->
<script lang="ts">
  import type { ConnectionDetail } from "$lib/api/types";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Pairs from "$lib/components/Pairs.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { SIGN_IN, TRANSPORT, options } from "$lib/words";
  import type { Draft } from "../draft";
  import CaField from "./CaField.svelte";
  import OAuthFields from "./OAuthFields.svelte";
  import TokenFields from "./TokenFields.svelte";

  let { draft = $bindable(), saved }: { draft: Draft; saved?: ConnectionDetail } = $props();
  const detect = { value: "", label: "Detect" } as const;
</script>

<div class="columns">
  <TextField label="Name" placeholder="After the server" required={!!saved} bind:value={draft.name} />
  <TextField label="Label" placeholder="Which account, such as Work" bind:value={draft.label} />
</div>
<div class="columns">
  <Select
    label="Sign-in"
    options={[...(saved ? [] : [detect]), ...options(SIGN_IN)]}
    bind:value={draft.signIn}
  />
  <Select label="Transport" options={[detect, ...options(TRANSPORT)]} bind:value={draft.transport} />
</div>

{#if draft.signIn === "bearer" || draft.signIn === "api_key"}
  <TokenFields bind:draft placeholder={saved?.sign_in === draft.signIn ? "Unchanged" : ""} />
{:else if draft.signIn !== "none"}
  <OAuthFields bind:draft offeredScopes={saved?.oauth?.offered_scopes} />
{/if}

<Disclosure label="Headers on every request">
  <Pairs noun="header" stored={saved?.header_names ?? []} bind:pairs={draft.headers} />
</Disclosure>

<Disclosure label="Private network">
  <Checkbox
    label="Allow a private address"
    hint="For a server on your company's network or on this computer."
    bind:checked={draft.allowPrivate}
  />
  <CaField bind:pem={draft.caPem} isSaved={saved?.has_ca} />
</Disclosure>
