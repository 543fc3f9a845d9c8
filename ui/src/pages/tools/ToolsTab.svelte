<script lang="ts">
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import * as api from "$lib/api/owner";
  import type { ConnectionView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Search from "$lib/components/Search.svelte";
  import Select from "$lib/components/Select.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { namesOr } from "$lib/words";
  import Review from "./Review.svelte";
  import ToolsTable from "./ToolsTable.svelte";

  let { connection, search = "" }: { connection: ConnectionView; search?: string } = $props();

  const id = $derived(connection.id);
  let agent = $state("");
  // The table is told whose policies it shows, so that a click never goes to a scope that is still loading.
  const live = new Live(async () => ({ agent, catalogue: await api.catalogue(id, agent) }));
  const refresh = new Task();
  const failure = $derived(refresh.error ?? live.value?.catalogue.failure);
</script>

<Loaded {live}>
  {#snippet children(shown)}
    {#if failure?.detail !== connection.trouble?.detail}<ErrorNotice error={failure} tone="warn" />{/if}
    <Review {id} catalogue={shown.catalogue} />
    <div class="row">
      <Search label="Search tools" bind:value={search} />
      <Select
        label="Policies of"
        bare
        options={namesOr("Default for every agent", connection.agents)}
        bind:value={agent}
      />
      <Button
        icon={RefreshCw}
        busy={refresh.busy}
        onclick={() => refresh.run(({ signal }) => api.refreshTools(id, signal))}
      >
        Refresh
      </Button>
    </div>
    <ToolsTable {id} tools={shown.catalogue.tools} agent={shown.agent} {search} />
  {/snippet}
</Loaded>
