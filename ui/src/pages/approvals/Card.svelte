<!-- The frame of anything that waits for a yes or a no. -->
<script lang="ts">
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

  // An Escape that closes a dialog is not an answer, nor is one that is held down.
  function escape(event: KeyboardEvent) {
    if (event.key === "Escape" && isArmed && !event.repeat && !passphrasePrompt.isOpen) onno();
  }
</script>

<svelte:window onkeydowncapture={escape} />

<article>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div class="body stack" tabindex="0">{@render children()}</div>
  <footer class="stack">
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
    padding: 18px 20px;
    overflow-y: auto;
    outline-offset: -2px;
  }
  .body :global(h2) {
    font-size: 16px;
    font-weight: 400;
    line-height: 1.35;
  }
  footer {
    gap: 10px;
    padding: 12px 20px 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
    font-variant-numeric: tabular-nums;
  }
</style>
