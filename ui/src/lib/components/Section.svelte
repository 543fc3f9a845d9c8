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

<section class="stack" aria-label={title}>
  <div class="row bottom">
    <div class="grow">
      <h2>{title}</h2>
      {#if detail}<p class="muted">{detail}</p>{/if}
    </div>
    {@render actions?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    gap: 8px;
  }
</style>
