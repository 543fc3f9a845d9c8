<!-- A card of fields with one button, which shows its own failure. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { Task, type Job } from "../state/task.svelte";
  import Button from "./Button.svelte";
  import ErrorNotice from "./ErrorNotice.svelte";

  interface Props {
    action: string;
    work: (job: Job) => Promise<unknown>;
    disabled?: boolean;
    children: Snippet;
  }

  let { action, work, disabled, children }: Props = $props();
  const task = new Task();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(work);
  }
</script>

<form class="card padded stack" onsubmit={submit}>
  {@render children()}
  <ErrorNotice error={task.error} />
  <div class="row end">
    {#if task.busy && task.progress}
      <progress class="grow" aria-label={action} value={task.progress.done} max={task.progress.total}
      ></progress>
      <span class="muted number">{task.progress.done} of {task.progress.total}</span>
      <Button onclick={() => task.cancel()}>Cancel</Button>
    {/if}
    <Button type="submit" busy={task.busy} {disabled}>{action}</Button>
  </div>
</form>

<style>
  progress {
    accent-color: var(--accent);
  }
</style>
