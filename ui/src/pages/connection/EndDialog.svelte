<!-- Revokes or removes a connection, and reports what the server said. -->
<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { ConnectionView } from "$lib/api/types";
  import Confirm from "$lib/components/Confirm.svelte";
  import { listed } from "$lib/format";
  import { router } from "$lib/state/route.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  let {
    connection,
    removes,
    onclose,
  }: { connection: ConnectionView; removes: boolean; onclose: () => void } = $props();

  const verb = $derived(removes ? "Remove" : "Revoke");

  async function work() {
    const [{ id, name }, isRemoval] = [connection, removes];
    const { outcome, detail } = await (isRemoval ? api.remove(id) : api.revoke(id));
    const tone = outcome === "still_held" ? "warn" : undefined;
    toasts.show({ text: `${isRemoval ? "Removed" : "Revoked"} ${name}.`, detail, tone });
    if (isRemoval) router.go({ page: "connections" });
  }
</script>

<Confirm title="{verb} {connection.name}?" action={verb} {work} {onclose}>
  <p>
    {#if removes}
      Its tokens, client registration, tools and rules are deleted for good. Its activity is kept.
    {:else}
      Its tokens are deleted, and the server is asked to revoke them. Its rules and agents stay for when you
      sign in again.
    {/if}
  </p>
  {#if connection.agents.length}
    <p><strong>{listed(connection.agents)}</strong> will lose access at once.</p>
  {/if}
</Confirm>
