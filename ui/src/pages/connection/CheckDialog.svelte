<!-- Tests a saved connection, or discovers it again. -->
<script lang="ts">
  import { onMount } from "svelte";
  import * as api from "$lib/api/owner";
  import { claimDeepLink } from "$lib/api/shell";
  import type { ConnectionDetail, LanyardError, Report } from "$lib/api/types";
  import Dialog from "$lib/components/Dialog.svelte";
  import Steps from "$lib/components/Steps.svelte";
  import { Task, type Job } from "$lib/state/task.svelte";
  import Remedy from "./Remedy.svelte";
  import TestReport from "./TestReport.svelte";

  interface Props {
    connection: ConnectionDetail;
    check: "test" | "rediscover";
    onclose: () => void;
  }

  let { connection, check, onclose }: Props = $props();

  const task = new Task();
  let report = $state.raw<Report>();

  async function work({ job, signal }: Job): Promise<Report> {
    const body = { job, deep_link: await claimDeepLink() };
    if (check === "test") return api.test(connection.id, body, signal);
    const { url, steps } = await api.rediscover(connection.id, body, signal);
    return { url, steps, healthy: true, summary: "The endpoints are up to date.", error: null };
  }

  async function run() {
    report = undefined;
    report = await task.run(work);
  }

  onMount(() => {
    void run();
    return () => task.cancel();
  });
</script>

{#snippet failure(error: LanyardError)}<Remedy {connection} {error} retry={run} />{/snippet}

<Dialog title="{check === 'test' ? 'Test' : 'Rediscover'} {connection.name}" wide {onclose}>
  {#if report}
    <TestReport {report} {failure} />
  {:else}
    {#if task.error}{@render failure(task.error)}{/if}
    <Steps steps={task.steps} busy={task.busy} />
  {/if}
</Dialog>
