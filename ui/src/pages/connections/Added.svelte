<!-- After discovery: sign in, then attach. -->
<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import Steps from "$lib/components/Steps.svelte";
  import { count } from "$lib/format";
  import { Live } from "$lib/state/live.svelte";
  import { router } from "$lib/state/route.svelte";
  import FirstAttachment from "../agents/FirstAttachment.svelte";
  import Heading from "../connection/Heading.svelte";
  import SignIn from "../connection/SignIn.svelte";

  let { added }: { added: ConnectionDetail } = $props();

  const live = new Live(() => api.connection(added.id));
  const connection = $derived(live.value ?? added);
  const isActive = $derived(connection.status === "active");
</script>

<Heading {connection}>
  <Button onclick={() => router.go({ page: "connections" })}>{isActive ? "Done" : "Later"}</Button>
</Heading>

<SignIn {connection} />

{#if isActive}
  {#if !connection.trouble}
    <Notice tone="good" title="Connected, with {count(connection.tools, 'tool')}">
      {#snippet actions()}
        <button class="link" onclick={() => router.go({ page: "connection", id: added.id, tab: "tools" })}>
          See tools and policies
        </button>
      {/snippet}
    </Notice>
  {/if}
  <FirstAttachment {connection} />
{/if}

<Disclosure label="What discovery did" open={!isActive}>
  <div class="card padded"><Steps steps={added.steps} /></div>
</Disclosure>
