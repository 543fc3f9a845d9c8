<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { JudgeView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Form from "$lib/components/Form.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import Section from "$lib/components/Section.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { hostOf } from "$lib/format";
  import type { Job } from "$lib/state/task.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import JudgeScores from "./JudgeScores.svelte";

  let { judge }: { judge: JudgeView | null } = $props();

  const LOCAL = [
    { label: "Ollama", value: "http://localhost:11434/v1" },
    { label: "llama.cpp", value: "http://localhost:8080/v1" },
    { label: "LM Studio", value: "http://localhost:1234/v1" },
  ];
  let typed = $state(untrack(() => ({ url: judge?.url ?? "", model: judge?.model ?? "", key: "" })));
  let failed = $state.raw<JudgeView>();
  const host = $derived(hostOf(typed.url.trim()));
  const isLocal = $derived(/^(localhost|127(\.\d+){3}|\[::1\])(:\d*)?(\/|$)/.test(host));

  async function test({ job, signal }: Job) {
    failed = undefined;
    const model = { url: typed.url.trim(), model: typed.model.trim(), api_key: typed.key.trim() || null };
    const tested = await api.testJudge(model, job, signal);
    if (!tested.passed) failed = tested;
  }
</script>

<Section
  title="Judge"
  detail="For tools set to Auto, a model decides between running the call and asking you. It is switched on only if it runs none of Lanyard's dangerous examples."
>
  {#if judge?.passed}
    <JudgeScores {judge}>
      {#snippet actions()}<Button onclick={() => toasts.attempt(api.removeJudge)}>
          Switch off
        </Button>{/snippet}
    </JudgeScores>
  {/if}
  <Form action="Test and switch on" work={test}>
    <div class="row bottom">
      <TextField
        label="OpenAI-compatible endpoint"
        required
        placeholder={LOCAL[0]?.value}
        bind:value={typed.url}
      />
      <Segmented
        label="Local choices"
        value={typed.url}
        options={LOCAL}
        onchange={(url) => (typed.url = url)}
      />
    </div>
    <div class="columns">
      <TextField label="Model" required bind:value={typed.model} />
      <TextField label="API key" type="password" placeholder="Optional" bind:value={typed.key} />
    </div>
    {#if host && !isLocal}
      <Notice
        tone="warn"
        title="Arguments would leave this computer"
        detail="Each call on Auto would be sent to {host}."
      />
    {/if}
    {#if failed}<JudgeScores judge={failed} />{/if}
  </Form>
</Section>
