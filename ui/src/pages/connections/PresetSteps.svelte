<!-- What to do at the vendor's before a preset can connect. -->
<script lang="ts">
  import type { Preset } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import type { Draft } from "./draft";
  import ClientFields from "./fields/ClientFields.svelte";
  import Credential from "./fields/Credential.svelte";

  let {
    preset,
    draft = $bindable(),
    ondone,
  }: { preset: Preset; draft: Draft; ondone: () => void } = $props();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    ondone();
  }
</script>

{#if preset.needs === "unavailable"}
  <Notice tone="warn" title="{preset.title} admits only the clients on its own list" detail={preset.note} />
{:else}
  <form class="card padded stack" onsubmit={submit}>
    <div>
      <h2>Set up {preset.title}</h2>
      {#if preset.note}<p class="muted">{preset.note}</p>{/if}
    </div>
    <ol class="stack tight">
      {#each preset.steps as step (step)}<li>{step}</li>{/each}
    </ol>
    {#if preset.needs === "own_app"}<ClientFields bind:draft />{:else}<Credential bind:draft />{/if}
    <div class="row end"><Button kind="primary" type="submit">Continue</Button></div>
  </form>
{/if}

<style>
  ol {
    padding-left: 20px;
    list-style: decimal;
  }
</style>
