<script lang="ts">
  import type { AgentView, ConnectionView } from "$lib/api/types";
  import Dialog from "$lib/components/Dialog.svelte";
  import { titleOf } from "./agents.svelte";
  import Attaching from "./Attaching.svelte";

  let {
    agent,
    connection,
    onclose,
  }: { agent?: AgentView; connection?: ConnectionView; onclose: () => void } = $props();
</script>

<Dialog title="Attach {connection?.name ?? 'an agent'}{agent ? ` to ${titleOf(agent)}` : ''}" wide {onclose}>
  <Attaching
    agent={agent?.agent}
    via={agent?.attached[0]?.via}
    connection={connection?.id}
    ondone={onclose}
  />
</Dialog>
