<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { Preset } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import Loaded from "$lib/components/Loaded.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { contains } from "$lib/text";

  let { search, onpick }: { search: string; onpick: (preset: Preset) => void } = $props();

  const FIRST = 12;
  const presets = new Live(api.presets);
  let showsAll = $state(false);
</script>

<Loaded live={presets}>
  {#snippet children(all)}
    {const matches = $derived(all.filter(({ title, url }) => contains(`${title} ${url}`, search)))}
    {#if matches.length}
      <section class="stack" aria-label="Presets">
        <div class="row">
          <h2 class="grow muted small">Or start from a preset</h2>
          {#if matches.length > FIRST && !showsAll}
            <button class="link small" onclick={() => (showsAll = true)}>Show all {matches.length}</button>
          {/if}
        </div>
        <ul>
          {#each showsAll ? matches : matches.slice(0, FIRST) as preset (preset.name)}
            <li>
              <button class="card row" title={preset.url} onclick={() => onpick(preset)}>
                <Avatar name={preset.title} size={24} /><span class="clip">{preset.title}</span>
              </button>
            </li>
          {/each}
        </ul>
      </section>
    {/if}
  {/snippet}
</Loaded>

<style>
  section {
    gap: 8px;
    margin-top: 8px;
  }
  h2 {
    font-weight: 500;
  }
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(136px, 1fr));
    gap: 8px;
  }
  .card {
    width: 100%;
    padding: 8px 10px;
    border-radius: 9px;
    font-weight: 500;
  }
  .card:hover {
    border-color: var(--line-strong);
    box-shadow: var(--shadow-small);
  }
</style>
