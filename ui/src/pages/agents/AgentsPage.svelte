<script lang="ts">
  import Bot from "@lucide/svelte/icons/bot";
  import Plus from "@lucide/svelte/icons/plus";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import Empty from "$lib/components/Empty.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import AgentCard from "./AgentCard.svelte";
  import AttachForm from "./AttachForm.svelte";

  const broker = useBroker();
  let attaching = $state.raw<{ agent?: string }>();
</script>

<Page title="Agents" detail="An agent can use only the connections that you attach to it.">
  {#snippet actions()}
    {#if broker.connections.value?.length}
      <Button kind="primary" icon={Plus} onclick={() => (attaching = {})}>Attach an agent</Button>
    {/if}
  {/snippet}
  <Loaded live={broker.attachments}>
    {#each broker.agents as agent (agent)}
      <AgentCard {agent} onattach={() => (attaching = { agent })} />
    {:else}
      <Empty
        icon={Bot}
        title="No agents yet"
        detail="Attach a connection to an agent to get the entry for its MCP settings."
      >
        {#if broker.connections.value?.length === 0}
          <Button onclick={() => router.go({ page: "add" })}>Add a connection first</Button>
        {/if}
      </Empty>
    {/each}
  </Loaded>
</Page>

{#if attaching}
  <Dialog title="Attach an agent" wide onclose={() => (attaching = undefined)}>
    <AttachForm agent={attaching.agent} />
  </Dialog>
{/if}
