<!-- It moves only when `checked` does, so it never shows a change that the broker has not made. -->
<script lang="ts">
  import { Switch } from "bits-ui";

  interface Props {
    label: string;
    hint?: string;
    checked: boolean;
    onchange: (checked: boolean) => void;
  }

  let { label, hint, checked, onchange }: Props = $props();
  const id = $props.id();
</script>

<div class="row">
  <label for={id} class="grow">
    {label}
    {#if hint}<span class="muted small">{hint}</span>{/if}
  </label>
  <Switch.Root {id} aria-label={label} bind:checked={() => checked, onchange}><Switch.Thumb /></Switch.Root>
</div>

<style>
  label {
    font-weight: 500;
  }
  label span {
    display: block;
    font-weight: 400;
  }
  div :global(button) {
    flex: none;
    width: 32px;
    padding: 2px;
    border-radius: 10px;
    background: light-dark(#a9afbc, #555a66);
  }
  div :global(button[data-state="checked"]) {
    background: var(--accent);
  }
  div :global([data-switch-thumb]) {
    display: block;
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: white;
    transition: translate 0.12s;
  }
  div :global([data-switch-thumb][data-state="checked"]) {
    translate: 14px;
  }
</style>
