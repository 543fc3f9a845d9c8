<!-- A saved connection's failure. Its fix is saved, and then what failed is tried again. -->
<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail, LanyardError } from "$lib/api/types";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { Task, type Job } from "$lib/state/task.svelte";
  import type { Tone } from "$lib/words";
  import { draftOf, edits } from "../connections/draft";
  import FixNotice from "../connections/FixNotice.svelte";
  import { beginSignIn } from "./sign-in";

  interface Props {
    connection: ConnectionDetail;
    error: LanyardError;
    tone?: Tone;
    retry: (job: Job) => Promise<unknown>;
  }

  let { connection, error, tone, retry }: Props = $props();

  const task = new Task();
  const saved = untrack(() => connection);
  let draft = $state(draftOf(saved));
  // Kept while the next try runs, which clears the task's own.
  let latest = $state.raw<LanyardError>();
  const shown = $derived(latest ?? error);

  async function apply() {
    await task.run(async (job) => {
      if (JSON.stringify(draft) !== JSON.stringify(draftOf(saved)))
        await api.edit(saved.id, edits(draft, saved));
      await (shown.fix?.kind === "connect" ? beginSignIn(saved.id, job) : retry(job));
    });
    latest = task.error?.fix ? task.error : undefined;
  }
</script>

<FixNotice
  error={shown}
  {tone}
  bind:draft
  offeredScopes={connection.oauth?.offered_scopes}
  busy={task.busy}
  retry={apply}
/>
{#if task.error?.detail !== shown.detail}<ErrorNotice error={task.error} />{/if}
