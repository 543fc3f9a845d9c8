<script lang="ts">
  import Checkbox from "$lib/components/Checkbox.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { inert } from "$lib/text";
  import { scopesIn } from "../draft";

  let { scopes = $bindable(), offered = [] }: { scopes: string; offered?: string[] } = $props();
  const chosen = $derived(scopesIn(scopes));

  function choose(scope: string, isChosen: boolean) {
    scopes = (isChosen ? [...chosen, scope] : chosen.filter((other) => other !== scope)).join(" ");
  }
</script>

<TextField label="Scopes" placeholder="The ones that the server asks for" bind:value={scopes} />
{#if offered.length}
  <div class="row wrap" role="group" aria-label="Scopes that the server offers">
    {#each offered as scope, at (at)}
      <Checkbox label={inert(scope)} bind:checked={() => chosen.includes(scope), (is) => choose(scope, is)} />
    {/each}
  </div>
{/if}

<style>
  div {
    gap: 4px 16px;
  }
</style>
