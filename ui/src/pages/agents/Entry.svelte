<script lang="ts">
  import type { Entries } from "$lib/api/types";
  import Code from "$lib/components/Code.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { show } from "$lib/json";
  import StartAtLogin from "../settings/StartAtLogin.svelte";

  let { entries, http }: { entries: Entries; http: boolean } = $props();
  const text = $derived(show(entries.config));
</script>

<div class="stack">
  <div class="row">
    <p class="grow">
      Put this in the MCP settings of <strong>{entries.agent}</strong>.
      {http ? "Its key works only on this computer, and is shown only now." : "It holds no token."}
    </p>
    <CopyButton kind="primary" {text} label="Copy the entry" />
  </div>
  <Code label="Entry" {text} />
  {#each entries.notes as note (note)}<Notice title={note} />{/each}
  {#if http}
    <div class="card padded"><StartAtLogin hint="An HTTP entry works only while Lanyard is running." /></div>
  {/if}
</div>
