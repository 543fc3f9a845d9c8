<script lang="ts">
  import { RadioGroup } from "bits-ui";
  import type { Start } from "$lib/api/types";
  import { START, options } from "$lib/words";

  let { value = $bindable() }: { value: Start } = $props();

  const MEANING: Record<Start, string> = {
    read_only: "Tools that may write are denied.",
    ask_before_writes: "Lanyard asks you before each write.",
    runtime_asks: "Writes run. Your denies still hold.",
  };
</script>

<div>
  <RadioGroup.Root
    aria-label="Starting point"
    orientation="horizontal"
    bind:value={() => value, (to) => (value = to as Start)}
  >
    {#each options(START) as option (option.value)}
      <RadioGroup.Item value={option.value}>
        <strong>{option.label}</strong>
        <span class="muted small">{MEANING[option.value]}</span>
      </RadioGroup.Item>
    {/each}
  </RadioGroup.Root>
</div>

<style>
  div > :global(div) {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 8px;
  }
  div :global(button) {
    display: flex;
    flex-direction: column;
    align-items: start;
    padding: 9px 12px;
    border: 1px solid var(--line-strong);
    border-radius: 9px;
  }
  div :global(button[data-state="checked"]) {
    border-color: var(--accent-text);
    background: var(--accent-soft);
    box-shadow: inset 0 0 0 0.5px var(--accent-text);
  }
</style>
