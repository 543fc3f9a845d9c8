<!-- What holds for every page. -->
<script lang="ts">
  import { online } from "svelte/reactivity/window";
  import * as api from "$lib/api/owner";
  import type { BrokerStatus, LanyardError } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import RestoredNotice from "../pages/backup/RestoredNotice.svelte";

  let { status, gone }: { status: BrokerStatus; gone?: LanyardError } = $props();

  const repair = () =>
    toasts.attempt(async () => {
      await api.repairHttp();
      toasts.show({ text: "The HTTP listener has a new port.", detail: "Give each HTTP agent a new entry." });
    });
</script>

<div class="stack">
  {#if gone}
    <Notice
      tone="bad"
      title="The broker is not running. Lanyard is starting it again."
      detail={gone.detail}
    />
  {:else if status.problems.some(({ error }) => error === "restored")}
    <RestoredNotice />
  {:else if status.paused}
    <Notice tone="warn" title="Lanyard is paused" detail="Every agent's request is refused until you resume.">
      {#snippet actions()}<Button onclick={() => toasts.attempt(api.resume)}>Resume</Button>{/snippet}
    </Notice>
  {/if}
  {#each status.problems.filter(({ error }) => error !== "restored") as error (error.detail)}
    <ErrorNotice {error}>
      {#snippet actions()}
        {#if error.error === "port_taken"}<Button onclick={repair}>Repair</Button>{/if}
      {/snippet}
    </ErrorNotice>
  {/each}
  {#if online.current === false}
    <Notice
      title="You are offline"
      detail="Everything here still works, but agents cannot reach remote servers."
    />
  {/if}
</div>

<style>
  div:has(:global(*)) {
    padding: 12px 12px 0;
  }
</style>
