<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { toasts } from "../state/toasts.svelte";
  import { inert } from "../text";
  import Button from "./Button.svelte";

  function undo() {
    const work = toasts.current?.undo;
    if (!work) return;
    toasts.dismiss();
    void toasts.attempt(work);
  }

  function undoShortcut(event: KeyboardEvent) {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping) undo();
  }
</script>

<svelte:window onkeydown={undoShortcut} />

<div class="place" role="status">
  {#if toasts.current}
    {const toast = $derived(toasts.current)}
    <div class="toast floating row">
      <div class="grow">
        <p class={{ toned: toast.tone && toast.tone !== "neutral" }} data-tone={toast.tone}>
          {inert(toast.text)}
        </p>
        {#if toast.detail}<p class="muted small">{inert(toast.detail)}</p>{/if}
      </div>
      {#if toast.undo}<Button onclick={undo}>Undo</Button>{/if}
      <Button kind="quiet" icon={X} label="Dismiss" onclick={() => toasts.dismiss()} />
    </div>
  {/if}
</div>

<style>
  .place {
    position: fixed;
    left: 50%;
    width: max-content;
    translate: -50%;
    bottom: 16px;
    z-index: 30;
    max-width: min(480px, 100vw - 32px);
  }
  /* A tall dialog has its buttons down there. */
  :global(body:has([role="dialog"])) .place {
    top: 8px;
    bottom: auto;
  }
  .toast {
    padding: 8px 8px 8px 14px;
    background: var(--raised);
  }
  p:first-child {
    margin-right: 8px;
    font-weight: 500;
  }
</style>
