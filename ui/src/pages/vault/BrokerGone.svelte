<script lang="ts">
  import type { LanyardError } from "$lib/api/types";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Door from "./Door.svelte";

  let { error }: { error: LanyardError } = $props();
</script>

<Door
  title="The broker is not running"
  detail="Lanyard keeps trying to start it. Nothing in the vault is lost."
>
  <ErrorNotice {error} />
</Door>
