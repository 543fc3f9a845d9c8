<script lang="ts">
  import type { ConnectionView } from "$lib/api/types";
  import Attaching from "./Attaching.svelte";

  let { connection }: { connection: ConnectionView } = $props();
</script>

<section class="card padded stack" aria-label="Attach">
  <h2>Give an agent the use of {connection.name}</h2>
  <Attaching connection={connection.id} />
</section>
