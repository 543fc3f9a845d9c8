<!-- Any name will do. The installed runtimes are one click away. -->
<script lang="ts">
  import type { RuntimeView } from "$lib/api/types";
  import Avatar from "$lib/components/Avatar.svelte";
  import TextField from "$lib/components/TextField.svelte";

  interface Props {
    value: string;
    installed: RuntimeView[];
    /** The one that `value` names. */
    runtime?: RuntimeView;
  }

  let { value = $bindable(), installed, runtime }: Props = $props();
</script>

{#if installed.length}
  <div class="row wrap" role="group" aria-label="Installed runtimes">
    {#each installed as { name, title } (name)}
      <button
        type="button"
        class="button"
        aria-pressed={name === runtime?.name}
        onclick={() => (value = name)}
      >
        <Avatar name={title} size={20} />{title}
      </button>
    {/each}
  </div>
{/if}
<TextField
  label="Agent"
  hint={runtime
    ? `Lanyard writes the entry for ${runtime.title}. Any other name gets an entry to copy.`
    : "You get an entry to copy. For a runtime, such as codex or cursor, Lanyard writes it."}
  required
  bind:value
/>

<style>
  button {
    padding-left: 5px;
  }
  button[aria-pressed="true"] {
    border-color: var(--accent-text);
    background: var(--accent-soft);
  }
</style>
