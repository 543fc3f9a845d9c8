<script lang="ts">
  import Import from "@lucide/svelte/icons/import";
  import Plus from "@lucide/svelte/icons/plus";
  import type { BrokerStatus } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import Search from "$lib/components/Search.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import { contains } from "$lib/text";
  import AddConnection from "./AddConnection.svelte";
  import ConnectionList from "./ConnectionList.svelte";
  import RecoveryOffer from "./RecoveryOffer.svelte";

  let { status }: { status: BrokerStatus } = $props();

  /** With more connections than this, the page has a search field. */
  const FEW = 8;
  const { connections } = useBroker();
  const route = $derived(router.route);
  let search = $state("");
</script>

{#if route.page === "add" || connections.value?.length === 0}
  <!-- A link to add a server starts the form afresh. -->
  {#key route.page === "add" ? route.url : undefined}
    <AddConnection url={route.page === "add" ? route.url : undefined} />
  {/key}
{:else}
  <Page title="Connections" detail="Your accounts on MCP servers.">
    {#snippet actions()}
      <Button icon={Import} onclick={() => router.go({ page: "import" })}>Import</Button>
      <Button kind="primary" icon={Plus} onclick={() => router.go({ page: "add" })}>Add connection</Button>
    {/snippet}
    <Loaded live={connections}>
      {#snippet children(all)}
        {#if all.length > FEW}<div><Search label="Search connections" bind:value={search} /></div>{/if}
        <ConnectionList
          connections={all.filter((it) => contains(`${it.name} ${it.label ?? ""} ${it.host}`, search))}
        />
        {#if !status.has_passphrase}<RecoveryOffer />{/if}
      {/snippet}
    </Loaded>
  </Page>
{/if}
