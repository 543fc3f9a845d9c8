<script lang="ts">
  import type { Component, Snippet } from "svelte";

  interface Props {
    icon: Component;
    title: string;
    detail?: string;
    children?: Snippet;
  }

  let { icon: Icon, title, detail, children }: Props = $props();
</script>

<div class="empty">
  <span><Icon /></span>
  <h2>{title}</h2>
  {#if detail}<p class="muted">{detail}</p>{/if}
  {#if children}<div class="row">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: grid;
    justify-items: center;
    gap: 4px;
    max-width: 420px;
    margin: auto;
    padding: 40px 16px;
    text-align: center;
  }
  span {
    display: grid;
    place-items: center;
    width: 44px;
    height: 44px;
    margin-bottom: 8px;
    border-radius: 12px;
    background: var(--accent-soft);
    color: var(--accent-text);
  }
  span :global(svg) {
    width: 22px;
    height: 22px;
  }
  .row {
    margin-top: 12px;
  }
</style>
