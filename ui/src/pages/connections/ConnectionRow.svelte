<script lang="ts">
  import type { ConnectionView } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import Button from "$lib/components/Button.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import { count, relative } from "$lib/format";
  import { now } from "$lib/state/clock";
  import { router } from "$lib/state/route.svelte";
  import { inert } from "$lib/text";
  import ConnectionMenu from "../connection/ConnectionMenu.svelte";
  import { signInAction } from "../connection/sign-in";
  import StatusBadges from "../connection/StatusBadges.svelte";

  let { connection, place, of }: { connection: ConnectionView; place: number; of: number } = $props();

  const here = $derived({ page: "connection", id: connection.id } as const);
  const action = $derived(signInAction(connection));
  // The server's own name, where the connection's does not say it already.
  const title = $derived(connection.title?.toLowerCase().includes(connection.name) ? null : connection.title);
  const lastUse = $derived(connection.last_used_at);
</script>

<li class="row" aria-posinset={place} aria-setsize={of}>
  <Avatar name={connection.name} />
  <div class="grow">
    <p class="row title">
      <button class="name clip" onclick={() => router.go(here)}>{connection.name}</button>
      {#if connection.label}<bdi class="muted clip account">{inert(connection.label)}</bdi>{/if}
    </p>
    <p class="clip muted small">
      {connection.host}{#if title}&nbsp;· <bdi>{inert(title)}</bdi>{/if}
    </p>
  </div>
  <div class="use small">
    <p class="clip">{count(connection.tools, "tool")} · {count(connection.agents.length, "agent")}</p>
    <p class="clip muted">{lastUse ? `Used ${relative(lastUse, now())}` : "Not used yet"}</p>
  </div>
  <div class="status"><StatusBadges {connection} /></div>
  <div class="actions row end">
    {#if action}
      <Button onclick={() => router.go({ ...here, connect: true })}>{action}</Button>
    {:else if connection.changes}
      <Button onclick={() => router.go({ ...here, tab: "tools" })}>Review</Button>
    {:else if connection.agents.length === 0 && !connection.signing_in}
      <Button onclick={() => router.go(here)}>Attach</Button>
    {/if}
    <CopyButton bare text={connection.id} label="Copy the id of {connection.name}" />
    <ConnectionMenu {connection} />
  </div>
</li>

<style>
  li {
    position: relative;
    gap: 12px;
    height: var(--height);
    padding-right: 10px;
  }
  li:hover {
    background: var(--sunken);
  }
  li:first-child {
    border-radius: 10px 10px 0 0;
  }
  li:last-child {
    border-end-start-radius: 10px;
    border-end-end-radius: 10px;
  }
  .title {
    align-items: baseline;
  }
  /* It gives way before the name does. */
  .account {
    flex-shrink: 100;
  }
  .name {
    outline: none;
    font-size: 14px;
    font-weight: 600;
  }
  /* The whole row opens the connection. */
  .name::after {
    position: absolute;
    inset: 0;
    border-radius: 10px;
    content: "";
  }
  .name:focus-visible::after {
    outline: 2px solid var(--accent-text);
    outline-offset: -2px;
  }
  .use {
    width: 130px;
  }
  .status {
    display: grid;
    justify-items: start;
    gap: 3px;
    width: 100px;
  }
  .actions {
    gap: 2px;
    width: 184px;
  }
  .actions :global(button) {
    position: relative;
  }
  @media (width < 940px) {
    .use {
      display: none;
    }
    .status {
      justify-items: end;
      width: auto;
    }
    .actions {
      width: auto;
    }
  }
</style>
