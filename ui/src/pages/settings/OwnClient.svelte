<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { SettingsView } from "$lib/api/types";
  import Code from "$lib/components/Code.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Form from "$lib/components/Form.svelte";
  import Section from "$lib/components/Section.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { show } from "$lib/json";
  import { Live } from "$lib/state/live.svelte";

  let { settings }: { settings: SettingsView } = $props();

  const saved = $derived(settings.client_metadata_url ?? "");
  let url = $derived(saved);
  const hosted = new Live(async () => saved && show(await api.clientMetadata(saved)));
</script>

<Section
  title="Client ID metadata document"
  detail="Servers that support it take this URL as Lanyard's client id, with no registration."
>
  <Form
    action="Save URL"
    disabled={url.trim() === saved}
    work={() => api.editSettings({ client_metadata_url: url.trim() })}
  >
    <TextField label="Where you host it" placeholder="https://example.com/lanyard.json" bind:value={url} />
    {#if hosted.value}
      <div class="row">
        <p class="grow">Host this document there:</p>
        <CopyButton text={hosted.value} label="Copy the document" />
      </div>
      <Code label="Client ID metadata document" text={hosted.value} />
    {/if}
  </Form>
</Section>
