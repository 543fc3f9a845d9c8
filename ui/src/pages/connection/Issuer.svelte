<!-- Names the issuer before the browser opens. -->
<script lang="ts">
  import ExternalLink from "@lucide/svelte/icons/external-link";
  import type { ConnectionDetail } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import { hostOf } from "$lib/format";
  import type { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { CLIENT_SOURCE } from "$lib/words";
  import EditDialog from "./EditDialog.svelte";

  let { connection, task, onconnect }: { connection: ConnectionDetail; task: Task; onconnect: () => void } =
    $props();

  let isEditing = $state(false);
  const oauth = $derived(connection.oauth);
</script>

<section class="card padded stack" aria-label="Sign in">
  <div class="row">
    <div class="grow">
      <h2>Sign in at {hostOf(oauth?.endpoints.authorization ?? connection.host)}</h2>
      <p class="muted">Your browser opens, and brings you back here.</p>
    </div>
    {#if task.busy}<Button kind="quiet" onclick={() => task.cancel()}>Cancel</Button>{/if}
    <Button kind="primary" icon={ExternalLink} busy={task.busy} onclick={onconnect}>Connect</Button>
  </div>
  {#if oauth}
    <dl class="facts">
      <dt>Issuer</dt>
      <dd><code>{inert(connection.issuer ?? "")}</code></dd>
      <dt>Client</dt>
      <dd>{CLIENT_SOURCE[oauth.client_source]}</dd>
      <dt>Scopes</dt>
      <dd>
        {inert(connection.choices.scopes?.join(", ") ?? "The ones that the server asks for")}
        <button class="link" onclick={() => (isEditing = true)}>Change…</button>
      </dd>
    </dl>
  {/if}
</section>
{#if isEditing}<EditDialog {connection} onclose={() => (isEditing = false)} />{/if}

<style>
  dl {
    grid-template-columns: 64px minmax(0, 1fr);
    row-gap: 4px;
    padding-top: 12px;
    border-top: 1px solid var(--line);
  }
  .link {
    margin-left: 6px;
  }
</style>
