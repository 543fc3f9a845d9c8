<script lang="ts">
  import Wrench from "@lucide/svelte/icons/wrench";
  import { SvelteSet } from "svelte/reactivity";
  import { failure } from "$lib/api/errors";
  import * as api from "$lib/api/owner";
  import type { ConnectionId, Policy, Scope, ToolView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Empty from "$lib/components/Empty.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import VirtualTable from "$lib/components/VirtualTable.svelte";
  import { count } from "$lib/format";
  import { toasts } from "$lib/state/toasts.svelte";
  import { inert } from "$lib/text";
  import { POLICY, options } from "$lib/words";
  import { changeRules, setting } from "../rules/change";
  import { linesOf, sharedPolicy } from "./lines";
  import ToolCells from "./ToolCells.svelte";
  import ToolDialog from "./ToolDialog.svelte";

  let { id, tools, agent, search }: { id: ConnectionId; tools: ToolView[]; agent: string; search: string } =
    $props();

  const ticked = new SvelteSet<string>();
  let opened = $state.raw<ToolView>();
  const scope: Scope = $derived(agent ? { agent } : "connection");
  const lines = $derived(linesOf(tools, search));
  const found = $derived(lines.flatMap((line) => (line.group ? line.tools : [])));
  // What the search hides is never changed.
  const selected = $derived(found.filter(({ name }) => ticked.has(name)));

  const named = (some: ToolView[]) =>
    some.length === 1 ? inert(some[0]?.name ?? "") : count(some.length, "tool");

  const open = ({ name }: ToolView) => toasts.attempt(async () => (opened = await api.tool(id, name, agent)));

  /** With no policy, their own settings are removed. */
  const change = (some: ToolView[], policy?: Policy) =>
    toasts.attempt(() => {
      if (some.some(({ name }) => /[*?]/.test(name))) {
        throw failure(
          "invalid_input",
          "A name with * or ? would be read as a glob.",
          "Add a rule under Rules instead.",
        );
      }
      const rules = some.map(({ name }) => setting(scope, { tool: name }, policy ?? "ask"));
      const text = policy ? `Set ${named(some)} to ${POLICY[policy].label}` : `Reset ${named(some)}`;
      return changeRules(
        id,
        policy ? { set: rules } : { unset: rules },
        `${text}${agent && ` for ${agent}`}.`,
      );
    });
</script>

{#snippet tick(some: ToolView[], label: string)}
  {const n = $derived(some.filter(({ name }) => ticked.has(name)).length)}
  <Checkbox
    {label}
    bare
    mixed={n > 0 && n < some.length}
    bind:checked={
      () => n > 0 && n === some.length,
      (is) => some.forEach(({ name }) => (is ? ticked.add(name) : ticked.delete(name)))
    }
  />
{/snippet}

{#snippet control(some: ToolView[], label: string)}
  <Segmented
    {label}
    value={sharedPolicy(some)}
    options={options(POLICY)}
    onchange={(to) => change(some, to)}
  />
{/snippet}

<VirtualTable
  label="Tools"
  items={lines}
  key={(line) => line.key}
  rowHeight={48}
  columns="16px minmax(0, 1fr) clamp(100px, 16%, 160px) 188px"
>
  {#snippet head()}
    <div role="cell">{@render tick(found, "Select all")}</div>
    {#if selected.length}
      <div role="columnheader">{count(selected.length, "tool")} selected</div>
      <div role="cell"><Button kind="quiet" onclick={() => change(selected)}>Reset</Button></div>
      <div role="cell">{@render control(selected, "Policy of the selected tools")}</div>
    {:else}
      <div role="columnheader">Tool</div>
      <div role="columnheader">Decided by</div>
      <div role="columnheader">Policy</div>
    {/if}
  {/snippet}
  {#snippet row({ group, tools: some })}
    {const label = $derived(group ? `the group ${group.title}` : named(some))}
    <div role="cell">{@render tick(some, `Select ${label}`)}</div>
    {#if group}
      <div role="cell" class="group clip">
        <strong>{group.title}</strong>&ensp;<span class="muted">{some.length} · {group.note}</span>
      </div>
    {:else if some[0]}
      {const tool = $derived(some[0])}
      <ToolCells {tool} {search} {scope} onopen={() => open(tool)} onreset={() => change(some)} />
      <div role="cell">{@render control(some, `Policy of ${label}`)}</div>
    {/if}
  {/snippet}
  {#snippet empty()}
    <Empty
      icon={Wrench}
      title={tools.length ? "No tool matches" : "No tools yet"}
      detail={tools.length ? undefined : "They are listed once you have signed in."}
    />
  {/snippet}
</VirtualTable>

{#if opened}<ToolDialog {id} tool={opened} onclose={() => (opened = undefined)} />{/if}

<style>
  .group {
    grid-column: 2 / -1;
  }
  :global([role="row"]):has(> .group) {
    background: var(--sunken);
  }
</style>
