<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { ConnectionId, Finding, Policy } from "$lib/api/types";
  import Loaded from "$lib/components/Loaded.svelte";
  import Quote from "$lib/components/Quote.svelte";
  import Search from "$lib/components/Search.svelte";
  import Section from "$lib/components/Section.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import { capitalised } from "$lib/format";
  import { Live } from "$lib/state/live.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { POLICY, options } from "$lib/words";
  import { changeRules, setting } from "../rules/change";
  import Offerings from "./Offerings.svelte";
  import ReadDialog from "./ReadDialog.svelte";

  let { id }: { id: ConnectionId } = $props();

  const live = new Live(() => api.catalogue(id));
  let search = $state("");
  let reading = $state<string>();

  const change = (subject: "resources" | "prompts", policy: Policy) =>
    toasts.attempt(() =>
      changeRules(
        id,
        { set: [setting("connection", subject, policy)] },
        `Set ${subject} to ${POLICY[policy].label}.`,
      ),
    );
</script>

{#snippet control(subject: "resources" | "prompts", { policy }: Finding)}
  <Segmented
    label="Policy of {subject}"
    value={policy}
    options={options(POLICY)}
    onchange={(to) => change(subject, to)}
  />
{/snippet}

<Loaded {live}>
  {#snippet children({ resources, templates, prompts, resources_policy, prompts_policy, instructions })}
    <div><Search label="Search resources and prompts" bind:value={search} /></div>
    <div class="stack loose">
      <Section title="Resources" detail={capitalised(resources_policy.reason)}>
        {#snippet actions()}{@render control("resources", resources_policy)}{/snippet}
        <Offerings items={[...resources, ...templates]} {search} onread={(uri) => (reading = uri)} />
      </Section>
      <Section title="Prompts" detail={capitalised(prompts_policy.reason)}>
        {#snippet actions()}{@render control("prompts", prompts_policy)}{/snippet}
        <Offerings items={prompts} {search} />
      </Section>
      {#if instructions}
        <Section title="Instructions"><Quote text={instructions} source="The server tells agents" /></Section>
      {/if}
    </div>
  {/snippet}
</Loaded>

{#if reading !== undefined}<ReadDialog {id} uri={reading} onclose={() => (reading = undefined)} />{/if}
