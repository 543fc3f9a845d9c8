<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import { previewDetach } from "$lib/api/runtimes";
  import type { AgentName, Attached } from "$lib/api/types";
  import Confirm from "$lib/components/Confirm.svelte";
  import { inert } from "$lib/text";
  import { announce } from "./agents.svelte";
  import Preview from "./Preview.svelte";

  let props: { agent: AgentName; attached: Attached; onclose: () => void } = $props();

  // The row that opened this is gone before the reply comes.
  const [agent, { connection, name, via }] = untrack(() => [props.agent, props.attached] as const);
  const pair = { agent, connections: [connection] };
  const detach = async () => announce(`Detached ${name}.`, await api.detach(pair));
</script>

<Confirm title="Detach {name}?" action="Detach" wide work={detach} onclose={props.onclose}>
  <p>
    <strong>{inert(agent)}</strong> loses {name} at once. Its open sessions end.
    {#if via === "http"}Its HTTP keys stop working.{/if}
  </p>
  <Preview read={() => previewDetach(pair)} />
</Confirm>
