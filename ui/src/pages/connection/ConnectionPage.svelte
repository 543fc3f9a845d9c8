<script lang="ts">
  import { Tabs } from "bits-ui";
  import * as api from "$lib/api/owner";
  import Loaded from "$lib/components/Loaded.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { router, type Route, type Tab } from "$lib/state/route.svelte";
  import { options } from "$lib/words";
  import ActivityLog from "../activity/ActivityLog.svelte";
  import RulesTab from "../rules/RulesTab.svelte";
  import ResourcesTab from "../tools/ResourcesTab.svelte";
  import ToolsTab from "../tools/ToolsTab.svelte";
  import ConnectionMenu from "./ConnectionMenu.svelte";
  import Heading from "./Heading.svelte";
  import Injection from "./Injection.svelte";
  import Overview from "./Overview.svelte";
  import SignIn from "./SignIn.svelte";

  let { route }: { route: Extract<Route, { page: "connection" }> } = $props();

  const TABS = options<Tab>({
    overview: "Overview",
    tools: "Tools",
    rules: "Rules",
    resources: "Resources",
    identity: "Who is asking",
    activity: "Activity",
  });
  const id = $derived(route.id);
  const tab = $derived(route.tab ?? "overview");
  const live = new Live(() => api.connection(id));

  $effect(() => {
    if (live.error?.error === "not_found") router.go({ page: "connections" });
  });
</script>

<div class="page">
  <Loaded {live}>
    {#snippet children(connection)}
      <Heading {connection}><ConnectionMenu {connection} /></Heading>
      <SignIn {connection} />
      <Tabs.Root
        class="fill"
        bind:value={() => tab, (to) => router.go({ page: "connection", id, tab: to as Tab })}
      >
        <Tabs.List aria-label="Parts of the connection">
          {#each TABS as { value, label } (value)}<Tabs.Trigger {value}>{label}</Tabs.Trigger>{/each}
        </Tabs.List>
        <Tabs.Content class="fill" value={tab} tabindex={-1}>
          {#if tab === "overview"}
            <Overview {connection} />
          {:else if tab === "tools"}
            <ToolsTab {connection} search={route.search} />
          {:else if tab === "rules"}
            <RulesTab {connection} />
          {:else if tab === "resources"}
            <ResourcesTab {id} />
          {:else if tab === "identity"}
            <Injection {connection} />
          {:else}
            <ActivityLog connection={id} />
          {/if}
        </Tabs.Content>
      </Tabs.Root>
    {/snippet}
  </Loaded>
</div>

<style>
  .page :global {
    .fill {
      display: flex;
      flex: 1;
      flex-direction: column;
      gap: 14px;
      outline: none;
    }
    [role="tablist"] {
      display: flex;
      gap: 22px;
      border-bottom: 1px solid var(--line);
    }
    [role="tab"] {
      margin-bottom: -1px;
      padding: 6px 0 8px;
      border-bottom: 2px solid transparent;
      color: var(--muted);
      font-weight: 500;
    }
    [role="tab"]:is(:hover, [data-state="active"]) {
      color: var(--text);
    }
    [role="tab"][data-state="active"] {
      border-color: var(--accent-text);
    }
  }
</style>
