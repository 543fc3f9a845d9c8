<script lang="ts">
  import Hand from "@lucide/svelte/icons/hand";
  import Empty from "$lib/components/Empty.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import Queue from "./Queue.svelte";

  const { waiting } = useBroker();
</script>

<Page title="Approvals" detail="Calls that are held until you answer.">
  <Loaded live={waiting.approvals}>
    {#if waiting.count}
      <div class="card"><Queue {waiting} /></div>
    {:else}
      <Empty
        icon={Hand}
        title="Nothing is waiting"
        detail="When an agent calls a tool that is set to Ask, it shows up here and in a small window of its own."
      />
    {/if}
  </Loaded>
</Page>

<style>
  div {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 340px;
    overflow: hidden;
  }
</style>
