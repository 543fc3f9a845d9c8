<!-- On the first page, when the runtimes' files hold remote servers. -->
<script lang="ts">
  import { previewImport } from "$lib/api/runtimes";
  import Button from "$lib/components/Button.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { count, listed } from "$lib/format";
  import { router } from "$lib/state/route.svelte";
  import { fromFiles } from "../agents/agents.svelte";

  const NAMED = 3;
  const preview = fromFiles(() => previewImport({}));
  const names = $derived(preview.value?.offers.map((it) => it.name) ?? []);
  const more = $derived(names.length > NAMED ? [`${names.length - NAMED} more`] : []);
</script>

{#if names.length}
  <Notice
    tone="accent"
    title="Your agents already use {count(names.length, 'remote server')}"
    detail="Lanyard can take over {listed([...names.slice(0, NAMED), ...more])}."
  >
    {#snippet actions()}<Button onclick={() => router.go({ page: "import" })}>
        Review and import
      </Button>{/snippet}
  </Notice>
{/if}
