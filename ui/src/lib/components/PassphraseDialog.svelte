<script lang="ts">
  import { unlock } from "../api/shell";
  import { passphrasePrompt } from "../state/passphrase.svelte";
  import { Task } from "../state/task.svelte";
  import Button from "./Button.svelte";
  import Dialog from "./Dialog.svelte";
  import ErrorNotice from "./ErrorNotice.svelte";
  import TextField from "./TextField.svelte";

  let passphrase = $state("");
  const task = new Task();

  function close(wasGiven: boolean) {
    passphrase = "";
    task.clear();
    passphrasePrompt.close(wasGiven);
  }
</script>

{#if passphrasePrompt.isOpen}
  <Dialog
    title="Confirm that it's you"
    onclose={() => close(false)}
    onsubmit={() => task.run(() => unlock(passphrase).then(() => close(true)))}
  >
    <p class="muted">This needs the vault's passphrase. Lanyard asks once each time it starts.</p>
    <TextField label="Passphrase" type="password" required bind:value={passphrase} />
    <ErrorNotice error={task.error} />
    {#snippet actions()}
      <Button onclick={() => close(false)}>Cancel</Button>
      <Button kind="primary" type="submit" busy={task.busy}>Continue</Button>
    {/snippet}
  </Dialog>
{/if}
