<!-- The entries that imports replaced, or will once their connections work. -->
<script lang="ts">
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import { originals, undoImport } from "$lib/api/runtimes";
  import type { OriginalView } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Confirm from "$lib/components/Confirm.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Section from "$lib/components/Section.svelte";
  import { listed } from "$lib/format";
  import { Live } from "$lib/state/live.svelte";
  import { inert } from "$lib/text";
  import { announce } from "../agents/agents.svelte";

  const live = new Live(originals);
  const groups = $derived([...Map.groupBy(live.value ?? [], (it) => it.connection)]);
  let undoing = $state.raw<{ id: string; kept: OriginalView[] }>();

  const undo = async (id: string) => announce("Undid the import.", await undoImport({ connections: [id] }));
</script>

{#snippet places(kept: OriginalView[])}
  {#each kept as { entry, file }, at (at)}<p class="muted small">{inert(`${entry} in ${file}`)}</p>{/each}
{/snippet}

<ErrorNotice error={live.error} />
{#if groups.length}
  <Section title="Original entries" detail="The vault keeps them, so that you can put them back.">
    <ul class="card list">
      {#each groups as [id, kept] (id)}
        <li class="row">
          <div class="grow"><strong>{kept[0]?.name}</strong>{@render places(kept)}</div>
          {#if kept.some((it) => it.waiting)}<Badge label="Not replaced yet" tone="warn" />{/if}
          <Button
            icon={Undo2}
            aria-label="Undo the import of {kept[0]?.name}"
            onclick={() => (undoing = { id, kept })}
          >
            Undo
          </Button>
        </li>
      {/each}
    </ul>
  </Section>
{/if}

{#if undoing}
  {const { id, kept } = $derived(undoing)}
  <Confirm
    title="Undo the import of {kept[0]?.name}?"
    action="Undo"
    work={() => undo(id)}
    onclose={() => (undoing = undefined)}
  >
    <p>These entries go back as they were, with any token in plain text.</p>
    <div>{@render places(kept)}</div>
    <p>
      <strong>{listed([...new Set(kept.map((it) => it.agent))])}</strong> will reach the server directly again,
      with no rules. The connection stays.
    </p>
  </Confirm>
{/if}
