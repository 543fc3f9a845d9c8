<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import Unlink from "@lucide/svelte/icons/unlink";
  import type { Snippet } from "svelte";
  import * as api from "$lib/api/owner";
  import type { AgentName, Attached, Start } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { inert } from "$lib/text";
  import { START, options } from "$lib/words";
  import DetachDialog from "./DetachDialog.svelte";

  let { agent, attached, children }: { agent: AgentName; attached: Attached; children: Snippet } = $props();

  let isDetaching = $state(false);
  const change = (start: Start) =>
    toasts.attempt(() =>
      api.attach({ agent, connections: [attached.connection], start, keep_entries: true }),
    );
</script>

<li class="stack tight">
  <div class="row">
    <div class="row grow">{@render children()}</div>
    <Segmented
      label="Starting point of {agent} on {attached.name}"
      value={attached.start}
      options={options(START)}
      onchange={change}
    />
    <Button
      kind="quiet"
      icon={Unlink}
      label="Detach {attached.name} from {agent}"
      onclick={() => (isDetaching = true)}
    />
  </div>
  {#each attached.warnings as warning (warning)}<p class="row small toned" data-tone="warn">
      <TriangleAlert />{inert(warning)}
    </p>{/each}
</li>

{#if isDetaching}<DetachDialog {agent} {attached} onclose={() => (isDetaching = false)} />{/if}
