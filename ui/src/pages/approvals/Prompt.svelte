<!-- The small window. The shell closes it when nothing waits. -->
<script lang="ts">
  import { onMount } from "svelte";
  import { startListening } from "$lib/api/events";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import PassphraseDialog from "$lib/components/PassphraseDialog.svelte";
  import { Waiting } from "$lib/state/broker.svelte";
  import Queue from "./Queue.svelte";

  const waiting = new Waiting();
  onMount(() => void startListening());
</script>

<main>
  <h1 class="unseen">Lanyard is waiting for you</h1>
  <ErrorNotice error={waiting.approvals.error} />
  <Queue {waiting} />
</main>
<PassphraseDialog />

<style>
  main {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
</style>
