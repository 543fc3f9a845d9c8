<script lang="ts">
  import { SvelteSet } from "svelte/reactivity";
  import * as api from "$lib/api/owner";
  import type { Approval, Choice } from "$lib/api/types";
  import Quote from "$lib/components/Quote.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { countdown } from "$lib/format";
  import { leaves } from "$lib/json";
  import { now } from "$lib/state/clock";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import Arguments from "./Arguments.svelte";
  import Card from "./Card.svelte";
  import { CHOICE, ruleMadeBy } from "./choices";

  let { approval }: { approval: Approval } = $props();

  const task = new Task();
  const picked = new SvelteSet<number>();
  let choice = $state<Choice>("once");
  let note = $state("");

  const json = $derived(approval.arguments);
  const values = $derived(leaves(json));
  const pinned = $derived(choice === "values" ? values.filter((_, at) => picked.has(at)) : []);
  const time = $derived(
    now() < approval.held_until
      ? `The agent waits ${countdown(approval.held_until, now())} more`
      : `The agent was told to call again. ${countdown(approval.expires_at, now())} left`,
  );

  const allow = () =>
    task.run(() => api.approve(approval.id, { choice, paths: pinned.map(({ path }) => path) }));
  const deny = () => task.run(() => api.deny(approval.id, { note: note.trim() || null }));
</script>

<Card
  yes={choice === "once" ? "Allow once" : "Allow"}
  no="Deny"
  canSayYes={choice !== "values" || pinned.length > 0}
  {time}
  error={task.error}
  onyes={allow}
  onno={deny}
>
  <header class="stack tight">
    <h2>
      <strong>{inert(approval.agent.split("@")[0] ?? "")}</strong> wants to
      {#if approval.subject === "resources"}read a resource
      {:else if approval.subject === "prompts"}get a prompt
      {:else}call <strong>{inert(approval.subject.tool)}</strong>{/if}
      on <strong>{approval.connection}</strong>
    </h2>
    <dl class="facts small">
      <dt>Account</dt>
      <dd>
        {#if approval.label}<bdi>{inert(approval.label)}</bdi> at{/if}
        {approval.host}
      </dd>
      {#if approval.directory}
        <dt>Working in</dt>
        <dd>{inert(approval.directory)}</dd>
      {/if}
      <dt>Asked by rule</dt>
      <dd>{inert(approval.rule)}</dd>
    </dl>
  </header>
  <h3 class="label">Will be sent{values.length > 1 ? `: ${values.length} values` : ""}</h3>
  <Arguments leaves={values} picked={choice === "values" ? picked : undefined} />
  {#if approval.judge_reason}<Quote source="The judge says" text={approval.judge_reason} />{/if}
  {#if approval.description}<Quote text={approval.description} />{/if}

  {#snippet footer()}
    <div class="row">
      <TextField
        label="Note for the agent"
        bare
        placeholder="If you deny: a note for the agent"
        bind:value={note}
      />
      {#if approval.choices.length > 1}
        <Select
          label="Allow for how long"
          bare
          options={approval.choices.map((value) => ({ value, label: CHOICE[value] }))}
          bind:value={choice}
        />
      {/if}
    </div>
    {#if choice !== "once"}<p class="rule small" role="status">
        {inert(ruleMadeBy(approval, choice, pinned))}
      </p>{/if}
  {/snippet}
</Card>

<style>
  dl {
    grid-template-columns: 84px minmax(0, 1fr);
    gap: 1px 8px;
    margin-top: 4px;
  }
  h3 {
    margin-bottom: -6px;
  }
  .rule {
    max-height: 72px;
    overflow-y: auto;
  }
</style>
