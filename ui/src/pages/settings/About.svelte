<script lang="ts">
  import type { BrokerStatus, SettingsView } from "$lib/api/types";
  import Copyable from "$lib/components/Copyable.svelte";
  import Section from "$lib/components/Section.svelte";

  let { status, settings }: { status: BrokerStatus; settings: SettingsView } = $props();
</script>

<Section title="About">
  <dl class="card padded facts">
    <dt>Version</dt>
    <dd>{status.version}</dd>
    <dt>Home</dt>
    <dd><Copyable text={status.home} label="Copy the home's path" /></dd>
    <dt>Redirect URI</dt>
    <dd><Copyable text={settings.redirect_uri} label="Copy the redirect URI" /></dd>
    <dt>HTTP listener</dt>
    <dd>
      {settings.http_port
        ? `Port ${settings.http_port}, on this computer only`
        : "Closed until there is an HTTP entry"}
    </dd>
  </dl>
</Section>
