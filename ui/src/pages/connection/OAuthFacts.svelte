<script lang="ts">
  import type { ConnectionDetail, OAuthView } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Code from "$lib/components/Code.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Section from "$lib/components/Section.svelte";
  import { relative } from "$lib/format";
  import { show } from "$lib/json";
  import { now } from "$lib/state/clock";
  import { inert } from "$lib/text";
  import { AUTH_METHOD, CLIENT_SOURCE } from "$lib/words";

  let { connection, oauth }: { connection: ConnectionDetail; oauth: OAuthView } = $props();

  const { issuer_pair, resource, assume_pkce, omit_resource } = $derived(connection.choices);
  const departures = $derived(
    [
      issuer_pair && `${issuer_pair.listed} and ${issuer_pair.claimed} are treated as one issuer.`,
      resource && `${resource} is accepted as the server's resource.`,
      assume_pkce && "PKCE is used although the issuer does not advertise it.",
      omit_resource && "No resource parameter is sent.",
    ].filter((it) => typeof it === "string"),
  );
  const addresses = $derived({
    Issuer: connection.issuer,
    Authorize: oauth.endpoints.authorization,
    Token: oauth.endpoints.token,
    Revocation: oauth.endpoints.revocation,
    Registration: oauth.endpoints.registration,
    Resource: oauth.resource,
    "Redirect URI": oauth.redirect_uri,
    "Client id": oauth.client_id,
  });
</script>

<Section title="OAuth">
  <div class="card padded stack">
    <dl class="facts">
      {#if connection.status === "active"}
        <dt>Access token</dt>
        <dd>
          {#if oauth.expires_at}
            {oauth.expires_at > now() ? "Expires" : "Expired"} {relative(oauth.expires_at, now())}.
          {:else}
            No stated expiry.
          {/if}
          {oauth.has_refresh_token ? "Lanyard refreshes it." : "There is no refresh token."}
        </dd>
      {/if}
      <dt>Scopes</dt>
      <dd class="row wrap">
        {#each oauth.granted_scopes as scope, at (at)}<Badge label={inert(scope)} />{:else}None granted{/each}
        {#each connection.missing_scopes as scope, at (at)}<Badge
            label="Missing: {inert(scope)}"
            tone="warn"
          />{/each}
      </dd>
      <dt>Client</dt>
      <dd>{CLIENT_SOURCE[oauth.client_source]} · {AUTH_METHOD[oauth.auth_method]}</dd>
      {#each Object.entries(addresses) as [term, value] (term)}
        {#if value}
          <dt>{term}</dt>
          <dd><code>{inert(value)}</code></dd>
        {/if}
      {/each}
      <dt>Departures</dt>
      <dd>
        {#each departures as it (it)}<p>{inert(it)}</p>{:else}None from the specification{/each}
      </dd>
    </dl>
    <Disclosure label="Raw metadata">
      <Code label="Resource metadata" text={show(oauth.resource_metadata)} />
      <Code label="Issuer metadata" text={show(oauth.issuer_metadata)} />
    </Disclosure>
  </div>
</Section>
