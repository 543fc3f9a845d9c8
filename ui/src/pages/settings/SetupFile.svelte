<script lang="ts">
  import { saveSetup } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import Section from "$lib/components/Section.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { importFromFile } from "../import/choices";

  const save = () =>
    toasts.attempt(async () => {
      const path = await saveSetup();
      if (path) toasts.show({ text: "Exported the setup file.", detail: path });
    });
</script>

<Section
  title="Setup file"
  detail="Connections, policies and attachments with no secret, for your dotfiles or your team."
>
  <div class="row">
    <Button onclick={save}>Export the setup file…</Button>
    <Button onclick={importFromFile}>Import a setup file…</Button>
  </div>
</Section>
