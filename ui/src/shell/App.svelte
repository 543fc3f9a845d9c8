<script lang="ts">
  import { onMount } from "svelte";
  import { on, startListening } from "$lib/api/events";
  import * as api from "$lib/api/owner";
  import type { LanyardError } from "$lib/api/types";
  import PassphraseDialog from "$lib/components/PassphraseDialog.svelte";
  import Toast from "$lib/components/Toast.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { router } from "$lib/state/route.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { followMovedSignIns } from "../pages/connection/sign-in";
  import { leaving } from "../pages/settings/leaving.svelte";
  import Uninstalled from "../pages/settings/Uninstalled.svelte";
  import BrokerGone from "../pages/vault/BrokerGone.svelte";
  import Locked from "../pages/vault/Locked.svelte";
  import NewVault from "../pages/vault/NewVault.svelte";
  import Starting from "../pages/vault/Starting.svelte";
  import Frame from "./Frame.svelte";

  const status = new Live(api.status);
  let gone = $state.raw<LanyardError>();
  // The first reads take a few milliseconds. Painting the states between them would only delay their result.
  let isEarly = $state(true);

  onMount(() => {
    setTimeout(() => (isEarly = false), 700);
    on("changed", () => (gone = undefined));
    on("broker_gone", ({ error }) => (gone = error));
    on("show_add", ({ url }) => router.go({ page: "add", url }));
    on("show_connection", ({ connection }) => router.show(connection));
    on("show_approvals", () => router.go({ page: "approvals" }));
    on("link_failed", ({ error }) => toasts.show({ text: error.detail, detail: error.next, tone: "bad" }));
    followMovedSignIns();
    void startListening();
  });
</script>

{#if leaving.hasBegun}
  <Uninstalled />
{:else if status.value?.vault === "open"}
  <!-- It stays while the broker restarts, so that nothing typed is lost. -->
  <Frame status={status.value} {gone} {isEarly} />
{:else if gone}
  <BrokerGone error={gone} />
{:else if status.value?.vault === "locked"}
  <Locked status={status.value} />
{:else if status.value}
  <NewVault />
{:else if !isEarly}
  <Starting />
{/if}

<PassphraseDialog />
<Toast />
