<script lang="ts">
  import * as api from "$lib/api/owner";
  import { unlock } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import NewPassphrase from "../vault/NewPassphrase.svelte";

  let { onclose }: { onclose: () => void } = $props();

  const task = new Task();
  let passphrase = $state("");

  const save = () =>
    task.run(async () => {
      const given = passphrase;
      await api.setPassphrase({ passphrase: given });
      // The shell may hold the old one as its proof.
      await unlock(given);
      toasts.show({ text: "The passphrase is set." });
      onclose();
    });
</script>

<Dialog title="Set a passphrase" {onclose} onsubmit={save}>
  <p class="muted">
    It opens the vault without the keychain, and the command line will ask for it. Nobody can recover it for
    you.
  </p>
  <NewPassphrase bind:value={passphrase} />
  <ErrorNotice error={task.error} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" type="submit" busy={task.busy}>Set the passphrase</Button>
  {/snippet}
</Dialog>
