<!-- Shows an agent's entries in any runtime's form, for stdio or with new HTTP keys. -->
<script lang="ts">
  import Braces from "@lucide/svelte/icons/braces";
  import * as api from "$lib/api/owner";
  import { runtimes } from "$lib/api/runtimes";
  import type { AgentView, RuntimeView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import Select from "$lib/components/Select.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import type { Given } from "./agents.svelte";
  import Entry from "./Entry.svelte";

  let { view }: { view: AgentView } = $props();

  const agent = $derived(view.agent);
  let shown = $state.raw<Given & { format: string; known: RuntimeView[] }>();

  const load = (format: string, http = false) =>
    toasts.attempt(async () => {
      const entries = await api.exportEntries({ agent, http, format: format || undefined });
      shown = { entries, http, format, known: shown?.known ?? (await runtimes()) };
    });
</script>

<Button
  kind="quiet"
  icon={Braces}
  aria-label="Entry of {agent}"
  onclick={() => load(view.runtime?.name ?? "")}
>
  <span>Entry</span>
</Button>

{#if shown}
  {const { entries, http, format, known } = $derived(shown)}
  <Dialog title="Entry of {agent}" wide onclose={() => (shown = undefined)}>
    <div class="row bottom">
      <Select
        label="Format"
        options={[
          { value: "", label: "Most agents (mcpServers)" },
          ...known.map(({ name, title }) => ({ value: name, label: title })),
        ]}
        bind:value={() => format, (to) => load(to)}
      />
      {#if !http && known.find((it) => it.name === format)?.takes_http !== false}
        <Button onclick={() => load(format, true)}>Issue HTTP keys instead</Button>
      {/if}
    </div>
    <Entry {entries} {http} />
  </Dialog>
{/if}

<style>
  @media (width < 900px) {
    span {
      display: none;
    }
  }
</style>
