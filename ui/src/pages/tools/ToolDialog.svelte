<!-- A tool's definition, and a form to try it. -->
<script lang="ts">
  import Play from "@lucide/svelte/icons/play";
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionId, ToolView } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Code from "$lib/components/Code.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Quote from "$lib/components/Quote.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { capitalised } from "$lib/format";
  import { show } from "$lib/json";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { POLICY } from "$lib/words";
  import Result from "./Result.svelte";
  import { argumentsOf, inputsOf } from "./schema";

  let { id, tool, onclose }: { id: ConnectionId; tool: ToolView; onclose: () => void } = $props();

  const task = new Task();
  const inputs = untrack(() => inputsOf(tool.accepted));
  let typed = $state(inputs.map(() => ""));
  let result = $state<string>();

  async function run() {
    result = undefined;
    result = await task.run(({ signal }) => api.call(id, tool.name, argumentsOf(inputs, typed), signal));
  }
</script>

<Dialog title={inert(tool.name)} wide {onclose} onsubmit={run}>
  <p class="row">
    <Badge {...POLICY[tool.policy]} /><span class="muted">{capitalised(inert(tool.reason))}</span>
  </p>
  {#if tool.description}<Quote text={tool.description} />{/if}
  <Disclosure label="Definition">
    <Code label="Definition" text={show(tool.accepted ?? tool.pending)} />
  </Disclosure>
  {#each inputs as input, at (input.name)}
    {const label = $derived(inert(input.name) + (input.required ? "" : " (optional)"))}
    {const hint = $derived(inert(input.description))}
    {#if input.choices.length}
      {const choices = $derived(
        input.choices.map((value) => ({ value, label: inert(value.replace(/^"(.*)"$/, "$1")) })),
      )}
      <Select
        {label}
        {hint}
        options={[{ value: "", label: "Not set" }, ...choices]}
        bind:value={() => typed[at] ?? "", (to) => (typed[at] = to)}
      />
    {:else}
      <TextField
        {label}
        {hint}
        required={input.required}
        mono={!input.isText}
        placeholder={input.initial != null
          ? inert(JSON.stringify(input.initial))
          : input.isText
            ? ""
            : `JSON ${input.type}`}
        bind:value={typed[at]}
      />
    {/if}
  {/each}
  <ErrorNotice error={task.error} />
  {#if result}<Result json={result} />{/if}
  {#snippet actions()}
    <p class="grow muted small">
      {#if !tool.accepted}
        It is new, and cannot run until you accept it.
      {:else}
        This is a real call on your account{tool.read_only ? "" : ", and it may change things"}.
      {/if}
    </p>
    {#if task.busy}<Button onclick={() => task.cancel()}>Cancel</Button>{/if}
    <Button kind="primary" type="submit" icon={Play} busy={task.busy} disabled={!tool.accepted}>Run</Button>
  {/snippet}
</Dialog>
