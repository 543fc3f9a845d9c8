<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Minus from "@lucide/svelte/icons/minus";

  interface Props {
    label: string;
    checked: boolean;
    mixed?: boolean;
    hint?: string;
    bare?: boolean;
  }

  let { label, checked = $bindable(), mixed = false, hint, bare = false }: Props = $props();
  const id = $props.id();
</script>

<div>
  <button
    {id}
    type="button"
    role="checkbox"
    aria-label={label}
    aria-checked={mixed ? "mixed" : checked}
    onclick={() => (checked = !checked)}
  >
    {#if mixed}<Minus />{:else if checked}<Check />{/if}
  </button>
  {#if !bare}
    <label for={id}>
      {label}
      {#if hint}<span class="muted small">{hint}</span>{/if}
    </label>
  {/if}
</div>

<style>
  div {
    display: flex;
    gap: 8px;
  }
  span {
    display: block;
  }
  button {
    display: grid;
    flex: none;
    place-items: center;
    width: 16px;
    height: 16px;
    margin: 2px 0;
    border: 1px solid light-dark(#9097a6, #6b717e);
    border-radius: 4px;
    background: var(--surface);
    color: white;
  }
  button:not([aria-checked="false"]) {
    border-color: transparent;
    background: var(--accent);
  }
  div :global(svg) {
    width: 12px;
    height: 12px;
    stroke-width: 3;
  }
</style>
