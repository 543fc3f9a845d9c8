<!-- What the server changed since the owner last accepted it. -->
<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { CatalogueView, ConnectionId } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { count } from "$lib/format";
  import { show } from "$lib/json";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import Diff from "./Diff.svelte";

  let { id, catalogue }: { id: ConnectionId; catalogue: CatalogueView } = $props();

  const task = new Task();
  // It holds still while it is read, and only what was read can be accepted.
  let seen = $state.raw<CatalogueView>();

  const changesIn = (it: CatalogueView) =>
    it.tools.filter((tool) => tool.pending).length + Number(it.pending_instructions !== null);

  const accept = (tools: string[] | null, instructions: boolean) =>
    task.run(async () => {
      const left = await api.accept(id, { tools, instructions, review: seen?.review ?? null });
      seen = changesIn(left) ? left : undefined;
    });

  function open() {
    task.clear();
    seen = catalogue;
  }
</script>

{#if changesIn(catalogue)}
  <Notice
    tone="accent"
    title="The server made {count(changesIn(catalogue), 'change')}"
    detail="Agents keep seeing what you accepted until you review."
  >
    {#snippet actions()}<Button kind="primary" onclick={open}>Review</Button>{/snippet}
  </Notice>
{/if}

{#if seen}
  <Dialog title="Review {count(changesIn(seen), 'change')}" wide onclose={() => (seen = undefined)}>
    <ErrorNotice error={task.error} />
    {#if seen.pending_instructions !== null}
      <div class="row">
        <h3 class="grow">The server's instructions</h3>
        <Button onclick={() => accept([], true)}>Accept</Button>
      </div>
      <Diff before={seen.instructions ?? ""} after={seen.pending_instructions} />
    {/if}
    {#each seen.tools.filter((tool) => tool.pending) as { name, accepted, pending } (name)}
      <div class="row">
        <h3 class="mono clip">{inert(name)}</h3>
        <div class="grow"><Badge label={accepted ? "Changed" : "New"} tone="accent" /></div>
        <Button aria-label="Accept {inert(name)}" onclick={() => accept([name], false)}>Accept</Button>
      </div>
      <Diff before={accepted ? show(accepted) : ""} after={show(pending)} />
    {/each}
    {#snippet actions()}
      <p class="grow muted small">A model reads these words as instructions.</p>
      <Button kind="primary" busy={task.busy} onclick={() => accept(null, true)}>Accept all</Button>
    {/snippet}
  </Dialog>
{/if}
