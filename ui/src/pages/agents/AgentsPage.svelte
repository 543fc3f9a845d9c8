<script lang="ts">
  import Bot from "@lucide/svelte/icons/bot";
  import Import from "@lucide/svelte/icons/import";
  import Plus from "@lucide/svelte/icons/plus";
  import { agents } from "$lib/api/runtimes";
  import Button from "$lib/components/Button.svelte";
  import Empty from "$lib/components/Empty.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import { listed } from "$lib/format";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import { fromFiles, titleOf } from "./agents.svelte";
  import AttachDialog from "./AttachDialog.svelte";
  import Grid from "./Grid.svelte";
  import Trouble from "./Trouble.svelte";

  const broker = useBroker();
  const live = fromFiles(agents);
  const connections = $derived(broker.connections.value ?? []);
  let isAttaching = $state(false);
</script>

<Page title="Agents" detail="An agent can use only the connections that you tick.">
  {#snippet actions()}
    <Button icon={Import} onclick={() => router.go({ page: "import" })}>Import</Button>
    {#if connections.length}
      <Button kind="primary" icon={Plus} onclick={() => (isAttaching = true)}>Attach an agent</Button>
    {/if}
  {/snippet}
  <Loaded {live}>
    {#snippet children(views)}
      {#each views as view (view.agent)}<Trouble {view} />{/each}
      {#if views.length && connections.length}
        <Grid {views} {connections} />
      {:else}
        <Empty
          icon={Bot}
          title={views.length ? "Nothing to attach yet" : "No agents yet"}
          detail={views.length
            ? `Lanyard found ${listed(views.map(titleOf))} on this computer.`
            : "Lanyard found no runtime on this computer. Attach any other agent to get an entry to copy."}
        >
          {#if connections.length === 0}
            <Button onclick={() => router.go({ page: "add" })}>Add a connection first</Button>
          {/if}
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>

{#if isAttaching}<AttachDialog onclose={() => (isAttaching = false)} />{/if}
