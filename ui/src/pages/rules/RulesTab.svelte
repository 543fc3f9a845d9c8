<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import Trash from "@lucide/svelte/icons/trash";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail, Rule } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Button from "$lib/components/Button.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Section from "$lib/components/Section.svelte";
  import Switch from "$lib/components/Switch.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { inert } from "$lib/text";
  import { POLICY } from "$lib/words";
  import { changeRules } from "./change";
  import Explain from "./Explain.svelte";
  import Guidance from "./Guidance.svelte";
  import RuleDialog from "./RuleDialog.svelte";

  let { connection }: { connection: ConnectionDetail } = $props();

  const FIRST = 20;
  const id = $derived(connection.id);
  const rules = new Live(() => api.rules(id));
  let isAdding = $state(false);
  let shown = $state(FIRST);

  const remove = (rule: Rule) =>
    toasts.attempt(() => changeRules(id, { unset: [rule] }, "Removed the rule."));
  const trust = (trust_updates: boolean) => toasts.attempt(() => api.edit(id, { trust_updates }));
</script>

<div class="stack loose">
  <Section title="Rules" detail="With no rule, tools marked read-only run and the rest ask.">
    {#snippet actions()}<Button icon={Plus} onclick={() => (isAdding = true)}>Add rule</Button>{/snippet}
    <Loaded live={rules}>
      {#snippet children(all)}
        <ul class="card list">
          <!-- The newest first, so that a rule just made is in view. -->
          {#each all.toReversed().slice(0, shown) as { rule, text }, at (at)}
            <li class="row">
              <span class="policy"><Badge {...POLICY[rule.policy]} /></span>
              <p class="grow">{inert(text).replace(`${rule.policy} `, "")}</p>
              <Button kind="quiet" icon={Trash} label="Remove: {inert(text)}" onclick={() => remove(rule)} />
            </li>
          {:else}
            <li class="muted">
              No rules yet. A rule can name a glob, test the arguments, or last for a time.
            </li>
          {/each}
          {#if all.length > shown}
            <li>
              <button class="link" onclick={() => (shown += 10 * FIRST)}>Show more of {all.length}</button>
            </li>
          {/if}
        </ul>
      {/snippet}
    </Loaded>
  </Section>

  <Explain {connection} />
  <Guidance {connection} />

  <Section title="Changes from the server">
    <div class="card padded">
      <Switch
        label="Trust this server's updates"
        hint="New and changed tools reach agents without your review."
        checked={connection.trust_updates}
        onchange={trust}
      />
    </div>
  </Section>
</div>

{#if isAdding}<RuleDialog {connection} onclose={() => (isAdding = false)} />{/if}

<style>
  li.row {
    padding: 5px 10px 5px 16px;
  }
  .policy {
    display: flex;
    width: 52px;
  }
</style>
