<!-- An agent's entries: where they were written, or what to do with them. -->
<script lang="ts">
  import Code from "$lib/components/Code.svelte";
  import Copyable from "$lib/components/Copyable.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { listed } from "$lib/format";
  import { inert } from "$lib/text";
  import StartAtLogin from "../settings/StartAtLogin.svelte";
  import type { Given } from "./agents.svelte";
  import Changes from "./Changes.svelte";

  let { entries, http, isWritten }: Given = $props();
  const { agent, text, socket, changes, notes } = $derived(entries);
</script>

<div class="stack">
  {#if socket}
    <p>Pass the socket in, in one of these ways.</p>
    <dl class="card padded facts">
      <dt>Container</dt>
      <dd><Copyable text={socket.mount} label="Copy the mount" /></dd>
      <dt>SSH</dt>
      <dd><Copyable text={socket.forward} label="Copy the forward" /></dd>
    </dl>
  {/if}
  {#if isWritten}
    <Notice
      tone="good"
      title="Attached to {inert(agent)}"
      detail="The entry is in {inert(listed(changes.map((it) => it.path))) || 'its file already'}."
    />
  {:else}
    <div class="row">
      <p class="grow">
        Put this in the MCP settings of <strong>{inert(agent)}</strong>{socket ? ", inside" : ""}.
        {http ? "Its key works only on this computer, and is shown only now." : "It holds no token."}
      </p>
      <CopyButton kind="primary" {text} label="Copy the entry" />
    </div>
    <Code label="Entry" {text} />
  {/if}
  <Changes edits={{ changes: [], notes }} />
  {#if http}
    <div class="card padded"><StartAtLogin hint="An HTTP entry works only while Lanyard is running." /></div>
  {/if}
</div>

<style>
  dl {
    grid-template-columns: 72px minmax(0, 1fr);
  }
</style>
