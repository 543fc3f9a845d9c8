<!-- The whole window, for when there is no open vault to show. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Logo from "$lib/components/Logo.svelte";

  let { title, detail, children }: { title: string; detail?: string; children?: Snippet } = $props();
</script>

<main>
  <div class="stack">
    <header>
      <Logo size={72} />
      <h1>{title}</h1>
      {#if detail}<p class="muted">{detail}</p>{/if}
    </header>
    {@render children?.()}
  </div>
</main>

<style>
  main {
    display: flex;
    height: 100%;
    overflow-y: auto;
  }
  div {
    width: 380px;
    margin: auto;
    padding: 24px 0 56px;
  }
  header {
    margin-bottom: 8px;
    text-align: center;
  }
  h1 {
    margin: 8px 0 4px;
  }
</style>
