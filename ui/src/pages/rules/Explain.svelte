<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { ConnectionView, Explanation, Subject } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Form from "$lib/components/Form.svelte";
  import Section from "$lib/components/Section.svelte";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { capitalised } from "$lib/format";
  import { parseTyped, show } from "$lib/json";
  import { inert } from "$lib/text";
  import { LAYER, POLICY, namesOr } from "$lib/words";
  import SubjectFields from "./SubjectFields.svelte";

  let { connection }: { connection: ConnectionView } = $props();

  let subject = $state<Subject>({ tool: "" });
  let agent = $state("");
  let json = $state("");
  // It is dropped when the question or the connection changes, since it may no longer be true.
  let explanation: Explanation | undefined = $derived.by(() => void [subject, agent, json, connection]);

  async function explain() {
    const given = parseTyped(json.trim() || "{}", "Arguments");
    explanation = await api.explain(connection.id, { subject, agent: agent || null, arguments: given });
  }
</script>

<Section title="Explain a call" detail="See what each layer says, and which one decides. Nothing is sent.">
  <Form action="Explain" work={explain}>
    <div class="row bottom">
      <SubjectFields bind:subject placeholder="create_issue" />
      <Select label="Agent" options={namesOr("Any agent", connection.agents)} bind:value={agent} />
    </div>
    <TextField label="Arguments" mono placeholder={'{"repo": "acme/web"}'} bind:value={json} />
    {#if explanation}
      <ol class="card list" aria-label="Layers">
        {#each explanation.layers as finding, at (at)}
          {const decides = $derived(show(finding) === show(explanation.decided_by))}
          <li class={["row", { muted: !decides }]}>
            <strong>{LAYER[finding.layer]}</strong>
            <p class="grow">{capitalised(inert(finding.reason))}</p>
            {#if decides}<span class="small">Decides</span>{/if}
            <Badge
              label={POLICY[finding.policy].label}
              tone={decides ? POLICY[finding.policy].tone : "neutral"}
            />
          </li>
        {/each}
      </ol>
      {#each explanation.notes as note (note)}<p class="muted">{inert(note)}</p>{/each}
    {/if}
  </Form>
</Section>

<style>
  strong {
    width: 96px;
  }
</style>
