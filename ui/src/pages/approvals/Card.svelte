<!-- The frame of anything that waits for a yes or a no. -->
<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import type { Snippet } from "svelte";
  import type { LanyardError } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import { passphrasePrompt } from "$lib/state/passphrase.svelte";

  interface Props {
    yes: string;
    no: string;
    canSayYes: boolean;
    /** Beside the buttons. */
    time: string;
    error?: LanyardError;
    onyes: () => void;
    onno: () => void;
    children: Snippet;
    footer?: Snippet;
  }

  let { yes, no, canSayYes, time, error, onyes, onno, children, footer }: Props = $props();

  // Long enough that a click or a key meant for something else does nothing.
  const DELAY = 700;
  let isArmed = $state(false);
  $effect(() => {
    const timer = setTimeout(() => (isArmed = true), DELAY);
    return () => clearTimeout(timer);
  });

  // Scroll bars may be hidden, and blank lines could push an argument out of sight.
  const PADDING = 18;
  let body: HTMLElement;
  let scrolled = $state(0);
  let shown = $state(0);
  let whole = $state(0);

  // An Escape that closes a dialog is not an answer, nor is one that is held down.
  function escape(event: KeyboardEvent) {
    if (event.key === "Escape" && isArmed && !event.repeat && !passphrasePrompt.isOpen) onno();
  }
</script>

<svelte:window onkeydowncapture={escape} />

<article>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div
    class="body"
    tabindex="0"
    bind:this={body}
    bind:clientHeight={shown}
    onscroll={() => (scrolled = body.scrollTop)}
  >
    <div class="stack" bind:offsetHeight={whole}>{@render children()}</div>
  </div>
  <footer class="stack">
    {#if scrolled + shown < whole - PADDING}
      <div class="more">
        <Button icon={ArrowDown} onclick={() => body.scrollBy(0, shown * 0.8)}>There is more below</Button>
      </div>
    {/if}
    <ErrorNotice {error} />
    {@render footer?.()}
    <div class="row">
      <p class="grow muted small">{time}</p>
      <Button onclick={onno}>{no}</Button>
      <Button kind="primary" disabled={!isArmed || !canSayYes} onclick={onyes}>{yes}</Button>
    </div>
  </footer>
</article>

<style>
  article {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }
  .body {
    position: relative;
    flex: 1 1 0;
    overflow-y: auto;
    outline-offset: -2px;
  }
  .body > div {
    padding: 18px 20px;
  }
  .more {
    position: absolute;
    bottom: calc(100% + 10px);
    align-self: center;
  }
  .body :global(h2) {
    font-size: 16px;
    font-weight: 400;
    line-height: 1.35;
  }
  footer {
    position: relative;
    gap: 10px;
    padding: 12px 20px 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
    font-variant-numeric: tabular-nums;
  }
</style>
