<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import { previewImport } from "$lib/api/runtimes";
  import type { Imported } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import { router } from "$lib/state/route.svelte";
  import { inert } from "$lib/text";
  import { fromFiles } from "../agents/agents.svelte";
  import { importFromFile } from "./choices";
  import Offers from "./Offers.svelte";
  import Originals from "./Originals.svelte";
  import Outcome from "./Outcome.svelte";

  /** Without `file`, every runtime's own is read. */
  let { file }: { file?: string } = $props();

  const live = fromFiles(() => previewImport({ file }));
  let outcomes = $state.raw<Imported[]>();
</script>

<Page
  title={live.value?.is_setup ? "Import a setup file" : "Import"}
  detail={file ? inert(file) : "Move the remote servers in your agents' files into Lanyard."}
>
  {#snippet actions()}
    {#if outcomes}
      <Button onclick={() => (outcomes = undefined)}>Back to the list</Button>
      <Button kind="primary" onclick={() => router.go({ page: "connections" })}>Done</Button>
    {:else}
      <Button icon={FolderOpen} onclick={importFromFile}>From a file…</Button>
    {/if}
  {/snippet}
  <div class="stack loose">
    {#if outcomes}
      <ul class="card list" aria-label="Results">
        {#each outcomes as outcome (outcome.key)}<Outcome {outcome} />{/each}
      </ul>
    {:else}
      <Loaded {live}>
        {#snippet children(preview)}<Offers
            {preview}
            {file}
            onimported={(all) => (outcomes = all)}
          />{/snippet}
      </Loaded>
    {/if}
    <Originals />
  </div>
</Page>
