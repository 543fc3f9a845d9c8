<!-- One agent: its file, and each connection's starting point. -->
<script lang="ts">
  import type { AgentView } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import Copyable from "$lib/components/Copyable.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import { inert } from "$lib/text";
  import { VIA, titleOf } from "./agents.svelte";
  import AttachmentRow from "./AttachmentRow.svelte";
  import EntryButton from "./EntryButton.svelte";
  import Trouble from "./Trouble.svelte";

  let { view, onclose }: { view: AgentView; onclose: () => void } = $props();
</script>

<Dialog title={titleOf(view)} wide {onclose}>
  <dl class="facts">
    <dt>Agent</dt>
    <dd class="row">
      <code class="grow">{inert(view.agent)}</code>
      {#if view.attached.length}<EntryButton {view} />{/if}
    </dd>
    {#if view.file}
      <dt>File</dt>
      <dd><Copyable text={view.file} label="Copy the file's path" /></dd>
    {/if}
  </dl>
  <Trouble {view} />
  <ul class="card list">
    {#each view.attached as attached (attached.connection)}
      <AttachmentRow agent={view.agent} {attached}>
        <Avatar name={attached.name} size={28} />
        <div class="grow">
          <p class="clip" title={attached.name}><strong>{attached.name}</strong></p>
          <p class="muted small">{VIA[attached.via]}</p>
        </div>
      </AttachmentRow>
    {:else}
      <li class="muted">Nothing is attached. Tick a connection in its row.</li>
    {/each}
  </ul>
</Dialog>

<style>
  dl {
    grid-template-columns: 44px minmax(0, 1fr);
    row-gap: 2px;
  }
</style>
