<!-- From a URL to an agent's entry, on one page. -->
<script lang="ts">
  import { untrack } from "svelte";
  import type { ConnectionDetail } from "$lib/api/types";
  import Logo from "$lib/components/Logo.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import ImportOffer from "../import/ImportOffer.svelte";
  import Added from "./Added.svelte";
  import Discover from "./Discover.svelte";
  import { offerRecovery } from "./RecoveryOffer.svelte";

  let { url }: { url?: string } = $props();

  const { connections } = useBroker();
  const isFirst = untrack(() => !connections.value?.length);
  let added = $state.raw<ConnectionDetail>();

  function onadded(connection: ConnectionDetail) {
    added = connection;
    if (router.route.page === "add") router.go({ ...router.route, added: connection.id });
    if (isFirst) offerRecovery();
  }
</script>

<div class="page">
  {#if added && router.route.page === "add" && router.route.added === added.id}
    <Added {added} />
  {:else}
    <header>
      {#if isFirst && !added}<Logo size={56} />{/if}
      <h1>{isFirst && !added ? "Connect your first server" : "Add a connection"}</h1>
      <p class="muted">Sign in once. Your agents use the account, and never hold a token.</p>
    </header>
    {#if isFirst}<ImportOffer />{/if}
    <!-- The page must stay once the list is no longer empty. -->
    <Discover {url} onstart={() => router.go({ page: "add", url })} {onadded} />
  {/if}
</div>

<style>
  .page {
    max-width: 680px;
    padding-top: clamp(16px, 24vh - 116px, 88px);
  }
  header {
    display: grid;
    justify-items: center;
    gap: 4px;
    margin-bottom: 8px;
    text-align: center;
  }
  h1 {
    margin-top: 6px;
    font-size: 22px;
  }
</style>
