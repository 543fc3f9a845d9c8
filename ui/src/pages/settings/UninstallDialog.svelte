<script lang="ts">
  import { previewUninstall } from "$lib/api/runtimes";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Confirm from "$lib/components/Confirm.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import { listed } from "$lib/format";
  import { toasts } from "$lib/state/toasts.svelte";
  import { fromFiles } from "../agents/agents.svelte";
  import { leaving } from "./leaving.svelte";
  import UninstallSteps from "./UninstallSteps.svelte";

  let { onclose }: { onclose: () => void } = $props();

  const choices = $state({ revoke: false, delete_vault: false });
  const live = fromFiles(() => previewUninstall({ ...choices }));
  const grants = $derived(live.value?.grants ?? []);
  // This dialog goes as soon as it begins, so a failure needs another place.
  const work = () => toasts.attempt(() => leaving.begin({ ...choices }));
</script>

<Confirm title="Uninstall Lanyard?" action="Uninstall" wide {work} {onclose}>
  {#if grants.length}
    <Checkbox
      label="Revoke the grants"
      hint="Signs you out of {listed(grants)} at the server."
      bind:checked={choices.revoke}
    />
  {/if}
  <Checkbox
    label="Delete the vault and its key"
    hint="Every connection, token, rule and record of activity is lost for good."
    bind:checked={choices.delete_vault}
  />
  <Loaded {live}>
    {#snippet children(steps)}<UninstallSteps title="What will happen" {steps} />{/snippet}
  </Loaded>
</Confirm>
