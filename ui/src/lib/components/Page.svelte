<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    detail?: string;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, detail, actions, children }: Props = $props();
</script>

<div class="page">
  <header class="row">
    <div class="grow">
      <h1>{title}</h1>
      {#if detail}<p class="muted">{detail}</p>{/if}
    </div>
    {@render actions?.()}
  </header>
  {@render children()}
</div>

<style>
  header {
    margin-bottom: 4px;
  }
</style>
