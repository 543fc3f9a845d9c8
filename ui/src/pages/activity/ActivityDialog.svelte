<script lang="ts">
  import type { Activity, RunId } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Code from "$lib/components/Code.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import { capitalised, duration, fullTime, size } from "$lib/format";
  import { pretty } from "$lib/json";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import { inert } from "$lib/text";
  import { OUTCOME, VERDICT } from "$lib/words";

  let { activity, onrun, onclose }: { activity: Activity; onrun: (run: RunId) => void; onclose: () => void } =
    $props();

  const { connections } = useBroker();
  const id = $derived(connections.value?.find((it) => it.id === activity.connection_id)?.id);
  const isToolCall = $derived(activity.method === "tools/call");

  function showRule(id: string) {
    router.go({
      page: "connection",
      id,
      ...(isToolCall ? { tab: "tools", search: activity.tool ?? "" } : { tab: "rules" }),
    });
  }

  function showRun(run: RunId) {
    onrun(run);
    onclose();
  }
</script>

<Dialog title={inert(activity.tool ?? activity.method)} wide {onclose}>
  <dl class="facts">
    <dt>Decision</dt>
    <dd>
      <Badge {...VERDICT[activity.decision]} />
      {capitalised(inert(activity.rule))}
      {#if id && activity.decision !== "housekeeping"}
        <button class="link" onclick={() => showRule(id)}>Go to the rule</button>
      {/if}
    </dd>
    <dt>Outcome</dt>
    <dd>
      {OUTCOME[activity.outcome].label}{#if activity.detail}: {inert(activity.detail)}{/if}
    </dd>
    <dt>When</dt>
    <dd>{fullTime(activity.at)}, for {duration(activity.micros / 1000)}</dd>
    {#if activity.agent}
      {const run = $derived(activity.run)}
      <dt>Agent</dt>
      <dd>
        {activity.agent}
        {#if run}<button class="link" onclick={() => showRun(run)}>Show only this run</button>{/if}
      </dd>
    {/if}
    <dt>To</dt>
    <dd>
      {#if activity.connection}{activity.connection} at{/if}
      {activity.host}
    </dd>
    <dt>Method</dt>
    <dd><code>{inert(activity.method)}</code></dd>
    <dt>Credential</dt>
    <dd>{activity.credential ?? "None was attached"}</dd>
    <dt>Size</dt>
    <dd>{size(activity.sent_bytes)} sent, {size(activity.received_bytes)} received</dd>
  </dl>
  {#if activity.arguments}
    <h3>Arguments{activity.arguments_cut ? " (only their start was kept)" : ""}</h3>
    <Code label="Arguments" text={pretty(activity.arguments)} />
  {/if}
</Dialog>

<style>
  dl {
    grid-template-columns: 84px minmax(0, 1fr);
  }
  .link {
    margin-left: 6px;
  }
</style>
