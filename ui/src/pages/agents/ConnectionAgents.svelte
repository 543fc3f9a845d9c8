<!-- The agents that may use one connection. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import { agents } from "$lib/api/runtimes";
  import type { ConnectionView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Section from "$lib/components/Section.svelte";
  import AgentLabel from "./AgentLabel.svelte";
  import { fromFiles } from "./agents.svelte";
  import AttachDialog from "./AttachDialog.svelte";
  import AttachmentRow from "./AttachmentRow.svelte";
  import EntryButton from "./EntryButton.svelte";
  import Trouble from "./Trouble.svelte";

  let { connection }: { connection: ConnectionView } = $props();

  const live = fromFiles(agents);
  const isOwn = (it: { connection: string }) => it.connection === connection.id;
  const own = $derived(
    live.value?.flatMap((view) => view.attached.filter(isOwn).map((attached) => ({ view, attached }))) ?? [],
  );
  let isAttaching = $state(false);
</script>

<Section title="Agents">
  {#snippet actions()}
    <Button icon={Plus} onclick={() => (isAttaching = true)}>Attach an agent</Button>
  {/snippet}
  <Loaded {live}>
    {#each live.value?.filter((it) => it.drift.some(isOwn)) ?? [] as view (view.agent)}<Trouble
        {view}
      />{/each}
    <ul class="card list">
      {#each own as { view, attached } (view.agent)}
        <AttachmentRow agent={view.agent} {attached}>
          <AgentLabel {view} />
          <EntryButton {view} />
        </AttachmentRow>
      {:else}
        <li class="muted">No agent can use this connection until you attach one.</li>
      {/each}
    </ul>
  </Loaded>
</Section>

{#if isAttaching}<AttachDialog {connection} onclose={() => (isAttaching = false)} />{/if}
