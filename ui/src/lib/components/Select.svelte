<script lang="ts" generics="Value extends string">
  import ChevronsUpDown from "@lucide/svelte/icons/chevrons-up-down";
  import type { Option } from "../words";
  import Field from "./Field.svelte";

  interface Props {
    label: string;
    value: Value;
    options: Option<Value>[];
    hint?: string;
    bare?: boolean;
  }

  let { label, value = $bindable(), options, hint, bare }: Props = $props();
</script>

<Field {label} {hint} {bare}>
  {#snippet children(field)}
    <div>
      <select {...field} class="input clip" bind:value>
        {#each options as option (option.value)}<option value={option.value}>{option.label}</option>{/each}
      </select>
      <ChevronsUpDown />
    </div>
  {/snippet}
</Field>

<style>
  div {
    position: relative;
    display: flex;
  }
  select {
    padding-right: 26px;
    background: var(--raised);
  }
  div :global(svg) {
    position: absolute;
    top: 8px;
    right: 7px;
    width: 14px;
    height: 14px;
    color: var(--muted);
    pointer-events: none;
  }
</style>
