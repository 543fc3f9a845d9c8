<!-- For a server that takes a token, a key or an app of the owner's own. -->
<script lang="ts">
  import Segmented from "$lib/components/Segmented.svelte";
  import type { Draft } from "../draft";
  import ClientFields from "./ClientFields.svelte";
  import EndpointFields from "./EndpointFields.svelte";
  import ScopeFields from "./ScopeFields.svelte";
  import TokenFields from "./TokenFields.svelte";

  interface Props {
    draft: Draft;
    redirectUri?: string;
    /** The server has no metadata. */
    needsEndpoints?: boolean;
  }

  let { draft = $bindable(), redirectUri, needsEndpoints = false }: Props = $props();
</script>

<Segmented
  label="Sign-in"
  value={draft.signIn || "oauth"}
  options={[
    { value: "bearer", label: "Token" },
    { value: "api_key", label: "API key" },
    { value: "oauth", label: "Your own OAuth app" },
  ]}
  onchange={(kind) => (draft.signIn = kind)}
/>
{#if draft.signIn === "bearer" || draft.signIn === "api_key"}
  <TokenFields bind:draft />
{:else}
  <ClientFields bind:draft {redirectUri} />
  {#if needsEndpoints}
    <EndpointFields bind:draft />
    <ScopeFields bind:scopes={draft.scopes} />
  {/if}
{/if}
