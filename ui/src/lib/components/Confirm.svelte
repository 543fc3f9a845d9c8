<!-- For what cannot be undone. The children name what will be lost. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { Task } from "../state/task.svelte";
  import Button from "./Button.svelte";
  import Dialog from "./Dialog.svelte";
  import ErrorNotice from "./ErrorNotice.svelte";

  interface Props {
    title: string;
    action: string;
    wide?: boolean;
    work: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }

  let { title, action, wide, work, onclose, children }: Props = $props();
  const task = new Task();
</script>

<Dialog {title} {wide} {onclose}>
  {@render children()}
  <ErrorNotice error={task.error} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button kind="danger" busy={task.busy} onclick={() => task.run(() => work().then(onclose))}>
      {action}
    </Button>
  {/snippet}
</Dialog>
