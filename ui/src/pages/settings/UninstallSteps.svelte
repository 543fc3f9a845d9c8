<script lang="ts">
  import type { Uninstalled } from "$lib/api/types";
  import { inert } from "$lib/text";
  import Changes from "../agents/Changes.svelte";

  let { title, steps }: { title: string; steps: Uninstalled } = $props();
</script>

<div class="card padded stack tight">
  <strong>{title}</strong>
  <ul>
    {#each steps.steps as step, at (at)}<li>{inert(step)}</li>{/each}
  </ul>
</div>
<Changes edits={steps} />

<style>
  ul {
    padding-left: 18px;
    list-style: disc;
  }
</style>
