<script lang="ts">
  import { untrack } from "svelte";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Dialog from "$lib/components/Dialog.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { draftOf, edits } from "../connections/draft";
  import AllFields from "../connections/fields/AllFields.svelte";

  let { connection, onclose }: { connection: ConnectionDetail; onclose: () => void } = $props();

  // Only what the owner changes here is sent, whatever else changes meanwhile.
  const saved = untrack(() => connection);
  let draft = $state(draftOf(saved));
  const task = new Task();

  const save = () => task.run(() => api.edit(saved.id, edits(draft, saved)).then(onclose));
</script>

<Dialog title="Edit {saved.name}" wide {onclose} onsubmit={save}>
  <ErrorNotice error={task.error} />
  <TextField
    label="Server URL"
    hint={draft.url === saved.url ? undefined : "On another origin, the tokens and headers are dropped."}
    required
    bind:value={draft.url}
  />
  <AllFields bind:draft {saved} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="primary" type="submit" busy={task.busy}>Save</Button>
  {/snippet}
</Dialog>
