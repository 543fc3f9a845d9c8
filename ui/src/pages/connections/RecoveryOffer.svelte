<script lang="ts" module>
  let isOffered = $state(false);

  /** Only adding the first connection in the window calls this, so the offer is made once. */
  export function offerRecovery() {
    isOffered = true;
  }
</script>

<script lang="ts">
  import Button from "$lib/components/Button.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import PassphraseChange from "../settings/PassphraseChange.svelte";

  let isSetting = $state(false);
</script>

{#if isOffered}
  <Notice
    tone="accent"
    title="Add a recovery passphrase"
    detail="It opens the vault if this computer's keychain is ever lost. You can also do this in Settings."
  >
    {#snippet actions()}
      <Button kind="quiet" onclick={() => (isOffered = false)}>Not now</Button>
      <Button onclick={() => (isSetting = true)}>Set a passphrase…</Button>
    {/snippet}
  </Notice>
{/if}
{#if isSetting}<PassphraseChange onclose={() => (isSetting = false)} />{/if}
