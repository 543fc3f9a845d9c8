<script lang="ts">
  import type { Code, ConnectionView } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import { count } from "$lib/format";
  import { STATUS } from "$lib/words";

  let { connection }: { connection: ConnectionView } = $props();

  const TROUBLE: Partial<Record<Code, string>> = {
    unreachable: "Unreachable",
    server_failed: "Server fails",
    scope_missing: "Needs a scope",
    sign_in_failed: "Sign-in failed",
    sign_in_declined: "Declined",
    listing_failed: "Listing failed",
  };
</script>

<Badge {...STATUS[connection.status]} dot />
{#if connection.signing_in}
  <Badge label="Signing in" tone="accent" />
{:else if connection.trouble}
  <Badge label={TROUBLE[connection.trouble.error] ?? "In trouble"} tone="warn" />
{:else if connection.changes}
  <Badge label={count(connection.changes, "change")} tone="accent" />
{/if}
