<script lang="ts">
  import * as api from "$lib/api/owner";
  import { unlock } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { router } from "$lib/state/route.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  let { onclose }: { onclose: () => void } = $props();

  const task = new Task();
  let path = $state("");
  let passphrase = $state("");

  const restore = () =>
    task.run(async () => {
      const given = passphrase;
      const { kept_at } = await api.restore({ path, passphrase: given });
      // The proof that the shell holds is the old vault's.
      await unlock(given);
      toasts.show({
        text: "The backup is restored.",
        detail: kept_at ? `The old vault is kept at ${kept_at}.` : undefined,
      });
      onclose();
      // The choice that the restore asks for is at the top of a page.
      router.go({ page: "connections" });
    });
</script>

<Dialog title="Restore a backup" {onclose} onsubmit={restore}>
  <p class="muted">
    It takes the place of this vault, which is kept beside it. The backup's passphrase becomes the vault's.
  </p>
  <TextField label="The backup's full path" required bind:value={path} />
  <TextField label="The backup's passphrase" type="password" required bind:value={passphrase} />
  <ErrorNotice error={task.error} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" type="submit" busy={task.busy}>Restore</Button>
  {/snippet}
</Dialog>
