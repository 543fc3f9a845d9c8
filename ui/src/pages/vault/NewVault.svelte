<!-- Asks nothing where the keychain works. -->
<script lang="ts">
  import { onMount } from "svelte";
  import { createVault } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { Task } from "$lib/state/task.svelte";
  import Door from "./Door.svelte";
  import NewPassphrase from "./NewPassphrase.svelte";
  import Starting from "./Starting.svelte";

  const [byKeychain, byPassphrase] = [new Task(), new Task()];
  let passphrase = $state("");

  const create = () => void byKeychain.run(() => createVault());
  onMount(create);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void byPassphrase.run(() => createVault(passphrase));
  }
</script>

{#if byKeychain.error?.error === "keychain_unavailable"}
  <Door
    title="Choose a passphrase"
    detail="This computer has no keychain that Lanyard can use, so a passphrase will protect your accounts. Nobody can recover it for you."
  >
    <form class="stack" onsubmit={submit}>
      <NewPassphrase bind:value={passphrase} />
      <ErrorNotice error={byPassphrase.error} />
      <Button kind="primary" type="submit" busy={byPassphrase.busy}>Create the vault</Button>
    </form>
  </Door>
{:else if byKeychain.error}
  <Door title="The vault could not be made">
    <ErrorNotice error={byKeychain.error} />
    <Button onclick={create}>Try again</Button>
  </Door>
{:else}
  <Starting />
{/if}
