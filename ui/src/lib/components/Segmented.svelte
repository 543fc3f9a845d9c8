<!-- Arrow keys only move the focus, so passing over a choice never makes it. -->
<script lang="ts" generics="Value extends string">
  import { ToggleGroup } from "bits-ui";
  import type { Option } from "../words";

  interface Props {
    label: string;
    value?: Value;
    options: Option<Value>[];
    onchange: (value: Value) => void;
  }

  let { label, value, options, onchange }: Props = $props();
</script>

<div>
  <ToggleGroup.Root
    type="single"
    aria-label={label}
    bind:value={() => value ?? "", (chosen) => chosen && onchange(chosen as Value)}
  >
    {#each options as option (option.value)}
      <ToggleGroup.Item value={option.value} data-tone={option.tone}>{option.label}</ToggleGroup.Item>
    {/each}
  </ToggleGroup.Root>
</div>

<style>
  div {
    display: flex;
    flex: none;
  }
  div > :global(div) {
    display: flex;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }
  div :global(button) {
    height: 24px;
    padding: 0 9px;
    border-radius: 5px;
    color: var(--muted);
    font-size: 12px;
    font-weight: 500;
    white-space: nowrap;
  }
  div :global(button:hover) {
    color: var(--text);
  }
  div :global(button[data-state="on"]) {
    background: var(--tone-soft, var(--raised));
    box-shadow: 0 0 0 1px color-mix(in srgb, var(--tone, var(--muted)) 32%, transparent);
    color: var(--tone, var(--text));
  }
</style>
