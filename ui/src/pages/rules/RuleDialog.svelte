<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { ConnectionView, Policy, Rule, Subject, Trial } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Rows from "$lib/components/Rows.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { POLICY, options } from "$lib/words";
  import { changeRules } from "./change";
  import { conditionOf, type TypedCondition } from "./condition";
  import SubjectFields from "./SubjectFields.svelte";
  import TrialResult from "./TrialResult.svelte";

  let { connection, onclose }: { connection: ConnectionView; onclose: () => void } = $props();

  const HOURS = options({
    0: "Until I remove it",
    1: "An hour",
    24: "A day",
    168: "A week",
    720: "30 days",
  } as Record<string, string>);
  const TESTS = options<TypedCondition["test"]>({ is: "is", one_of: "is one of", glob: "matches" });
  const EXAMPLES = { is: "acme/web", one_of: "acme/web, acme/api", glob: "acme/*" };
  // No agent's name can start with "@".
  const scopes = $derived([
    { value: "@connection", label: "Every agent, by default" },
    { value: "@preference", label: "My preference: only tightens" },
    ...connection.agents.map((agent) => ({ value: agent, label: agent })),
  ]);

  const task = new Task();
  let policy = $state<Policy>("ask");
  let subject = $state<Subject>({ tool: "" });
  let scope = $state("@connection");
  let hours = $state("0");
  let conditions = $state<TypedCondition[]>([]);
  // A trial says nothing of a rule that has been changed since.
  let trial: Trial | undefined = $derived.by(() => void rule());

  function rule(): Rule {
    return {
      scope:
        scope === "@connection" ? "connection" : scope === "@preference" ? "preference" : { agent: scope },
      subject: typeof subject === "string" ? subject : { tool: subject.tool.trim() },
      policy,
      when: conditions.map(conditionOf),
      expires_at: hours === "0" ? null : Date.now() + Number(hours) * 3_600_000,
      run: null,
    };
  }

  const add = () =>
    task.run(() => changeRules(connection.id, { set: [rule()] }, "Added the rule.").then(onclose));
  const replay = () => task.run(async () => (trial = await api.tryRule(connection.id, rule())));
</script>

<Dialog title="Add a rule to {connection.name}" wide {onclose} onsubmit={add}>
  <div class="row bottom">
    <SubjectFields bind:subject placeholder="create_issue, or delete_*" />
    <Segmented label="Policy" value={policy} options={options(POLICY)} onchange={(to) => (policy = to)} />
  </div>
  <div class="columns">
    <Select label="For" options={scopes} bind:value={scope} />
    <Select label="Lasts" options={HOURS} bind:value={hours} />
  </div>
  <Rows bind:items={conditions} noun="condition" blank={{ path: "", test: "is", value: "" }}>
    {#snippet row(it, bare)}
      <TextField label="When the argument" {bare} mono required placeholder="repo" bind:value={it.path} />
      <Select label="Test" {bare} options={TESTS} bind:value={it.test} />
      <TextField label="Value" {bare} mono required placeholder={EXAMPLES[it.test]} bind:value={it.value} />
    {/snippet}
  </Rows>
  {#if trial}<TrialResult {trial} />{/if}
  <ErrorNotice error={task.error} />
  {#snippet actions()}
    <div class="grow"><Button onclick={replay}>Try on last week's calls</Button></div>
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" type="submit" busy={task.busy}>Add the rule</Button>
  {/snippet}
</Dialog>
