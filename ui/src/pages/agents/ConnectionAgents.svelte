<!-- The agents that may use one connection. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import type { ConnectionView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import Section from "$lib/components/Section.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import AttachForm from "./AttachForm.svelte";
  import AttachmentRow from "./AttachmentRow.svelte";
  import EntryButton from "./EntryButton.svelte";

  let { connection }: { connection: ConnectionView } = $props();

  const { attachments } = useBroker();
  const own = $derived(attachments.value?.filter((it) => it.connection === connection.id) ?? []);
  let isAttaching = $state(false);
</script>

<Section title="Agents">
  {#snippet actions()}
    <Button icon={Plus} onclick={() => (isAttaching = true)}>Attach an agent</Button>
  {/snippet}
  <ul class="card list">
    {#each own as attachment (attachment.agent)}
      <AttachmentRow {attachment} name={connection.name}>
        <strong class="clip grow" title={attachment.agent}>{attachment.agent}</strong>
        <EntryButton agent={attachment.agent} />
      </AttachmentRow>
    {:else}
      <li class="muted">No agent can use this connection until you attach one.</li>
    {/each}
  </ul>
</Section>

{#if isAttaching}
  <Dialog title="Attach {connection.name}" wide onclose={() => (isAttaching = false)}>
    <AttachForm connection={connection.id} />
  </Dialog>
{/if}
