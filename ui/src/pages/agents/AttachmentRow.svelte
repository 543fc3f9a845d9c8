<script lang="ts">
  import Unlink from "@lucide/svelte/icons/unlink";
  import type { Snippet } from "svelte";
  import * as api from "$lib/api/owner";
  import type { Attachment, Start } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Confirm from "$lib/components/Confirm.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { START, options } from "$lib/words";

  interface Props {
    attachment: Attachment;
    /** The connection's. */
    name: string;
    children: Snippet;
  }

  let { attachment, name, children }: Props = $props();

  let isDetaching = $state(false);
  const pair = $derived({ agent: attachment.agent, connections: [attachment.connection] });
  const change = (start: Start) => toasts.attempt(() => api.attach({ ...pair, start }));
</script>

<li class="row">
  <div class="row grow">{@render children()}</div>
  <Segmented
    label="Starting point of {pair.agent} on {name}"
    value={attachment.start}
    options={options(START)}
    onchange={change}
  />
  <Button
    kind="quiet"
    icon={Unlink}
    label="Detach {name} from {pair.agent}"
    onclick={() => (isDetaching = true)}
  />
</li>

{#if isDetaching}
  <Confirm
    title="Detach {name}?"
    action="Detach"
    work={() => api.detach(pair)}
    onclose={() => (isDetaching = false)}
  >
    <p>
      <strong>{pair.agent}</strong> loses {name} at once. Its open sessions end, and its HTTP keys stop working.
    </p>
  </Confirm>
{/if}
