<script lang="ts">
  import * as api from "$lib/api/owner";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import NewPassphrase from "../vault/NewPassphrase.svelte";

  let { onclose }: { onclose: () => void } = $props();

  const task = new Task();
  let path = $state("");
  let passphrase = $state("");

  const save = () =>
    task.run(async () => {
      const saved = await api.backUp({ path: path.trim() || null, passphrase });
      toasts.show({ text: "The backup is saved.", detail: saved.path });
      onclose();
    });
</script>

<Dialog title="Back up the vault" {onclose} onsubmit={save}>
  <p class="muted">Whoever has the file and its passphrase can use all your accounts.</p>
  <TextField label="File" placeholder="A new file in Lanyard's home" bind:value={path} />
  <NewPassphrase bind:value={passphrase} />
  <ErrorNotice error={task.error} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" type="submit" busy={task.busy}>Save the backup</Button>
  {/snippet}
</Dialog>
