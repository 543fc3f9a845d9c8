<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { SettingsView } from "$lib/api/types";
  import Form from "$lib/components/Form.svelte";
  import Section from "$lib/components/Section.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  let { settings }: { settings: SettingsView } = $props();

  const savedProxy = $derived(settings.proxy ?? "");
  let proxy = $derived(savedProxy);
  let noProxy = $state(untrack(() => settings.no_proxy ?? ""));
  let rootFiles = $state(untrack(() => settings.trust_root_files.join("\n")));

  async function save() {
    await api.editSettings({
      // It is shown without its password, so sending it back unchanged would lose that.
      proxy: proxy === savedProxy ? null : proxy.trim(),
      no_proxy: noProxy.trim(),
      trust_root_files: rootFiles
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    });
    toasts.show({ text: "Saved the network settings." });
  }
</script>

<Section title="Network" detail="The broker uses these, whichever program started it.">
  <Form action="Save network" work={save}>
    <div class="columns">
      <TextField label="Proxy" placeholder="None" bind:value={proxy} />
      <TextField label="No proxy for" placeholder="Hosts, with commas between" bind:value={noProxy} />
    </div>
    <TextField
      label="Extra trust roots"
      hint="Paths of PEM files, one a line. The system's own roots are always trusted."
      rows={2}
      mono
      bind:value={rootFiles}
    />
  </Form>
</Section>
