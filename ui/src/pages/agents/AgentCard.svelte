<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import type { AgentName } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import Button from "$lib/components/Button.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import AttachmentRow from "./AttachmentRow.svelte";
  import EntryButton from "./EntryButton.svelte";

  let { agent, onattach }: { agent: AgentName; onattach: () => void } = $props();

  const { attachments, connections } = useBroker();
  const [runtime, ...project] = $derived(agent.split("@"));
</script>

<section class="card" aria-label={agent}>
  <header class="row">
    <div class="grow">
      <h2 class="clip">{runtime}</h2>
      {#if project.length}<p class="muted small clip" title={agent}>In {project.join("@")}</p>{/if}
    </div>
    <Button kind="quiet" icon={Plus} aria-label="Attach more to {agent}" onclick={onattach}>
      Attach more
    </Button>
    <EntryButton {agent} />
  </header>
  <ul class="list">
    {#each connections.value ?? [] as { id, name } (id)}
      {const attachment = $derived(
        attachments.value?.find((it) => it.agent === agent && it.connection === id),
      )}
      {#if attachment}
        <AttachmentRow {attachment} {name}>
          <Avatar {name} size={24} />
          <button class="clip" onclick={() => router.go({ page: "connection", id })}>{name}</button>
        </AttachmentRow>
      {/if}
    {/each}
  </ul>
</section>

<style>
  header {
    padding: 9px 16px;
    border-bottom: 1px solid var(--line);
    border-radius: 10px 10px 0 0;
    background: var(--sunken);
  }
  button {
    font-weight: 500;
  }
  button:hover {
    text-decoration: underline;
  }
</style>
