<!--
  Arrow keys only move the focus, so passing over a choice never makes it.
  Every row of a table has one, where bits-ui's ToggleGroup took most of the time to render.
-->
<script lang="ts" generics="Value extends string">
  import type { Option } from "../words";

  interface Props {
    label: string;
    value?: Value;
    options: Option<Value>[];
    onchange: (value: Value) => void;
  }

  let { label, value, options, onchange }: Props = $props();
  const tabStop = $derived(
    Math.max(
      0,
      options.findIndex((it) => it.value === value),
    ),
  );
  let group: HTMLElement;

  function moveFocus(event: KeyboardEvent, from: number) {
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    [...group.querySelectorAll("button")].at(to % options.length)?.focus();
  }
</script>

<div role="radiogroup" aria-label={label} bind:this={group}>
  {#each options as option, at (option.value)}
    <button
      type="button"
      role="radio"
      aria-checked={option.value === value}
      tabindex={at === tabStop ? 0 : -1}
      data-tone={option.tone}
      onclick={() => option.value !== value && onchange(option.value)}
      onkeydown={(event) => moveFocus(event, at)}
    >
      {option.label}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }
  button {
    height: 24px;
    padding: 0 9px;
    border-radius: 5px;
    color: var(--muted);
    font-size: 12px;
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover {
    color: var(--text);
  }
  button[aria-checked="true"] {
    background: var(--tone-soft, var(--raised));
    box-shadow: 0 0 0 1px color-mix(in srgb, var(--tone, var(--muted)) 32%, transparent);
    color: var(--tone, var(--text));
  }
</style>
