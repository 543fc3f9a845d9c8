<script lang="ts">
  import { onMount } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionId } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { Task } from "$lib/state/task.svelte";
  import Result from "./Result.svelte";

  let { id, uri, onclose }: { id: ConnectionId; uri: string; onclose: () => void } = $props();

  const task = new Task();
  let result = $state<string>();
  const isTemplate = $derived(uri.includes("{"));

  async function read() {
    result = await task.run(({ signal }) => api.read(id, { uri }, signal));
  }

  onMount(() => {
    if (!isTemplate) void read();
    return () => task.cancel();
  });
</script>

<Dialog title="Read a resource" wide {onclose} onsubmit={read}>
  <div class="row bottom">
    <TextField label={isTemplate ? "URI, with its blanks filled in" : "URI"} mono required bind:value={uri} />
    <Button type="submit" busy={task.busy}>Read</Button>
  </div>
  <ErrorNotice error={task.error} />
  {#if result}<Result json={result} />{/if}
</Dialog>
