<script lang="ts">
  import * as api from "$lib/api/owner";
  import { unlock } from "$lib/api/shell";
  import type { BrokerStatus } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Confirm from "$lib/components/Confirm.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import RestoreDialog from "../backup/RestoreDialog.svelte";
  import Door from "./Door.svelte";

  let { status }: { status: BrokerStatus } = $props();

  const task = new Task();
  let passphrase = $state("");
  let isRestoring = $state(false);
  let isStartingAfresh = $state(false);
  // That the vault is locked needs no second telling. Any other cause does.
  const cause = $derived(status.locked_because?.error === "vault_locked" ? null : status.locked_because);
  const isLost = $derived(cause?.error === "key_missing" || cause?.error === "vault_damaged");

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(() => unlock(passphrase));
  }

  async function startAfresh() {
    const { kept_at } = await api.setAside();
    toasts.show({ text: "The old vault was kept.", detail: kept_at, tone: "neutral" });
  }
</script>

<Door title="Lanyard is locked" detail="Agents cannot use your accounts until you unlock it.">
  <ErrorNotice error={task.error ?? cause} />
  {#if status.has_passphrase}
    <form class="stack" onsubmit={submit}>
      <TextField label="Passphrase" type="password" required autofocus bind:value={passphrase} />
      <Button kind="primary" type="submit" busy={task.busy}>Unlock</Button>
    </form>
  {/if}
  {#if status.uses_keychain}
    <Button kind={status.has_passphrase ? undefined : "primary"} onclick={() => task.run(() => unlock())}>
      Unlock with the keychain
    </Button>
  {/if}
  {#if isLost || !status.uses_keychain}
    <Button kind="quiet" onclick={() => (isRestoring = true)}>Restore a backup…</Button>
    <Button kind="quiet" onclick={() => (isStartingAfresh = true)}>Start afresh…</Button>
  {/if}
</Door>

{#if isRestoring}<RestoreDialog onclose={() => (isRestoring = false)} />{/if}
{#if isStartingAfresh}
  <Confirm
    title="Start afresh?"
    action="Start afresh"
    work={startAfresh}
    onclose={() => (isStartingAfresh = false)}
  >
    <p>The new vault has no connections, rules or activity, and you sign in to each server again.</p>
    <p class="muted">The old vault's file is kept.</p>
  </Confirm>
{/if}
