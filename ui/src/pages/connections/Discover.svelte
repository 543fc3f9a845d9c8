<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import { claimDeepLink } from "$lib/api/shell";
  import type { ConnectionDetail, Preset, Report } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import Steps from "$lib/components/Steps.svelte";
  import { hostOf } from "$lib/format";
  import { Task, type Job } from "$lib/state/task.svelte";
  import TestReport from "../connection/TestReport.svelte";
  import { addition, draftOf } from "./draft";
  import AllFields from "./fields/AllFields.svelte";
  import FixNotice from "./FixNotice.svelte";
  import Presets from "./Presets.svelte";
  import PresetSteps from "./PresetSteps.svelte";
  import UrlForm from "./UrlForm.svelte";

  interface Props {
    url?: string;
    onstart: () => void;
    onadded: (connection: ConnectionDetail) => void;
  }

  let { url, onstart, onadded }: Props = $props();

  const task = new Task();
  let draft = $state({ ...draftOf(), url: untrack(() => url ?? "") });
  let picked = $state.raw<Preset>();
  let report = $state.raw<Report>();
  let showsOptions = $state(false);
  let triedHost: string | undefined;
  const preset = $derived(picked?.url === draft.url ? picked : undefined);
  const isReady = (it: Preset) => it.needs === "nothing" || it.needs === "sign_in";

  async function request({ job }: Job) {
    onstart();
    [report, showsOptions, triedHost] = [undefined, false, hostOf(draft.url)];
    return { ...addition(draft), mcp_url: preset?.name ?? draft.url, deep_link: await claimDeepLink(), job };
  }

  const discover = () => task.run(async (job) => onadded(await api.add(await request(job), job.signal)));
  const test = () =>
    task.run(async (job) => (report = await api.testUnsaved(await request(job), job.signal)));

  function pick(it: Preset) {
    if (triedHost !== undefined) startOver(it.url);
    [picked, draft.url, triedHost] = [it, it.url, hostOf(it.url)];
    if (it.needs === "token_or_own_app") draft.signIn = "bearer";
    if (isReady(it)) void discover();
  }

  function onedit() {
    // What was allowed or typed for one server must not go to another that is pasted over it.
    if (triedHost !== undefined && triedHost !== hostOf(draft.url)) startOver(draft.url);
    report = undefined;
    task.clear();
  }

  function startOver(url: string) {
    draft = { ...draftOf(), url, name: draft.name, label: draft.label };
    triedHost = undefined;
  }
</script>

<UrlForm bind:url={draft.url} busy={task.busy} onsubmit={discover} oncancel={() => task.cancel()} {onedit} />

{#if url && url === draft.url && !task.busy && !task.error && !report}
  <Notice
    title="A link filled this in"
    detail="Nothing is fetched until you press Discover. Check the address first."
  />
{/if}

<Disclosure label="Options" bind:open={showsOptions}>
  <div class="card padded stack">
    <AllFields bind:draft />
    <div class="row end">
      <Button disabled={!draft.url.trim() || task.busy} onclick={test}>Test without saving</Button>
    </div>
  </div>
</Disclosure>

{#if report}
  <TestReport {report}>
    {#snippet failure(error)}<FixNotice {error} bind:draft retry={test} />{/snippet}
  </TestReport>
{:else if task.busy || task.error}
  {#if task.error}<FixNotice error={task.error} bind:draft retry={discover} />{/if}
  {#if task.busy || task.steps.length}
    <div class="card padded"><Steps steps={task.steps} busy={task.busy} /></div>
  {/if}
{:else if preset && !isReady(preset)}
  <PresetSteps {preset} bind:draft ondone={discover} />
{:else}
  <Presets search={draft.url} onpick={pick} />
{/if}
