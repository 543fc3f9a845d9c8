<script lang="ts">
  import type { ConnectionDetail } from "$lib/api/types";
  import Copyable from "$lib/components/Copyable.svelte";
  import Section from "$lib/components/Section.svelte";
  import { fullTime, relative } from "$lib/format";
  import { now } from "$lib/state/clock";
  import { inert } from "$lib/text";
  import { SIGN_IN, TRANSPORT } from "$lib/words";
  import ConnectionAgents from "../agents/ConnectionAgents.svelte";
  import OAuthFacts from "./OAuthFacts.svelte";

  let { connection }: { connection: ConnectionDetail } = $props();

  const network = $derived(
    [connection.allow_private && "Private addresses allowed", connection.has_ca && "Trusts a CA of its own"]
      .filter(Boolean)
      .join(" · "),
  );
</script>

<div class="stack loose">
  <ConnectionAgents {connection} />

  <Section title="Account">
    <dl class="card padded facts">
      {#if connection.title}
        <dt>Server</dt>
        <dd dir="auto">{inert(connection.title)}</dd>
      {/if}
      <dt>URL</dt>
      <dd><code>{connection.url}</code></dd>
      <dt>Id</dt>
      <dd><Copyable text={connection.id} label="Copy the id" /></dd>
      <dt>Sign-in</dt>
      <dd>
        {SIGN_IN[connection.sign_in]}
        {#if connection.api_key_header}in <code>{connection.api_key_header}</code>{/if}
      </dd>
      {#if connection.header_names.length}
        <dt>Headers</dt>
        <dd><code>{connection.header_names.join(", ")}</code></dd>
      {/if}
      <dt>Transport</dt>
      <dd>
        {connection.transport ? TRANSPORT[connection.transport] : "Not detected yet"}
        {#if connection.transport_overridden}(set by you){/if}
      </dd>
      {#if network}
        <dt>Network</dt>
        <dd>{network}</dd>
      {/if}
      <dt>Added</dt>
      <dd>{fullTime(connection.created_at)}</dd>
      <dt>Last used</dt>
      <dd>{connection.last_used_at ? relative(connection.last_used_at, now()) : "Never"}</dd>
    </dl>
  </Section>

  {#if connection.oauth}<OAuthFacts {connection} oauth={connection.oauth} />{/if}
</div>
