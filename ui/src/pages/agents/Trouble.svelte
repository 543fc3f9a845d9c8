<!-- What is wrong with one agent's file. -->
<script lang="ts">
  import { previewRepair, repair } from "$lib/api/runtimes";
  import type { AgentView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { announce, titleOf } from "./agents.svelte";
  import Preview from "./Preview.svelte";

  let { view }: { view: AgentView } = $props();

  const task = new Task();
  const agent = $derived(view.agent);
  const title = $derived(inert(titleOf(view) + (view.project ? ` in ${view.project}` : "")));
  const mend = () => task.run(async () => announce(`Repaired ${title}.`, await repair({ agent })));
</script>

<ErrorNotice error={view.problem} tone="warn" />
{#if view.drift.length}
  <Notice
    tone="warn"
    title="{title} needs a repair"
    detail={inert(view.drift.map((it) => it.detail).join(" "))}
  >
    {#snippet actions()}<Button aria-label="Repair {agent}" busy={task.busy} onclick={mend}>
        Repair
      </Button>{/snippet}
    <Disclosure label="What Repair changes"><Preview read={() => previewRepair({ agent })} /></Disclosure>
    <ErrorNotice error={task.error} />
  </Notice>
{/if}
