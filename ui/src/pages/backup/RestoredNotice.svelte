<script lang="ts">
  import * as api from "$lib/api/owner";
  import Button from "$lib/components/Button.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  const settle = (move_here: boolean) => toasts.attempt(() => api.settleRestore({ move_here }));
</script>

<Notice
  tone="warn"
  title="This vault was restored, and is paused"
  detail="Two machines cannot share a sign-in. Move them here if the old one no longer runs Lanyard."
>
  {#snippet actions()}
    <Button onclick={() => settle(false)}>Sign in again</Button>
    <Button onclick={() => settle(true)}>Move here</Button>
  {/snippet}
</Notice>
