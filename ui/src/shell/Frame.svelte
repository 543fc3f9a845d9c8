<script lang="ts">
  import type { BrokerStatus, LanyardError } from "$lib/api/types";
  import { Broker, provideBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import ActivityPage from "../pages/activity/ActivityPage.svelte";
  import AgentsPage from "../pages/agents/AgentsPage.svelte";
  import ApprovalsPage from "../pages/approvals/ApprovalsPage.svelte";
  import ConnectionPage from "../pages/connection/ConnectionPage.svelte";
  import ConnectionsPage from "../pages/connections/ConnectionsPage.svelte";
  import ImportPage from "../pages/import/ImportPage.svelte";
  import SettingsPage from "../pages/settings/SettingsPage.svelte";
  import Banners from "./Banners.svelte";
  import Sidebar from "./Sidebar.svelte";

  let { status, gone, isEarly }: { status: BrokerStatus; gone?: LanyardError; isEarly: boolean } = $props();

  const { connections } = provideBroker(new Broker());
  const route = $derived(router.route);
  let main = $state<HTMLElement>();

  // A new page starts at its top. If the link to it is gone, the keyboard starts there too.
  const page = $derived(route.page);
  $effect(() => {
    void page;
    if (!main) return;
    main.scrollTop = 0;
    if (document.activeElement === document.body) main.focus();
  });
</script>

{#if connections.value || !isEarly}<div class="frame">
    <Sidebar {status} isGone={gone !== undefined} />
    <main tabindex="-1" bind:this={main}>
      <Banners {status} {gone} />
      {#if route.page === "connections" || route.page === "add"}
        <ConnectionsPage {status} />
      {:else if route.page === "connection"}
        {#key route.id}<ConnectionPage {route} />{/key}
      {:else if route.page === "import"}
        {#key route.file}<ImportPage file={route.file} />{/key}
      {:else if route.page === "agents"}
        <AgentsPage />
      {:else if route.page === "approvals"}
        <ApprovalsPage />
      {:else if route.page === "activity"}
        <ActivityPage />
      {:else}
        <SettingsPage {status} />
      {/if}
    </main>
  </div>{/if}

<style>
  .frame {
    display: flex;
    height: 100%;
  }
  main {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    overflow-y: auto;
  }
</style>
