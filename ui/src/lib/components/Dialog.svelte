<!-- Open for as long as it is rendered. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { Dialog } from "bits-ui";
  import type { Snippet } from "svelte";
  import Button from "./Button.svelte";

  interface Props {
    title: string;
    wide?: boolean;
    onclose: () => void;
    onsubmit?: () => void;
    children: Snippet;
    actions?: Snippet;
  }

  let { title, wide = false, onclose, onsubmit, children, actions }: Props = $props();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    onsubmit?.();
  }
</script>

<Dialog.Root bind:open={() => true, onclose}>
  <Dialog.Portal>
    <div class="overlay">
      <!-- The page never scrolls, and undoing a scroll lock would need inline styles, which the CSP bans. -->
      <Dialog.Content preventScroll={false} interactOutsideBehavior="ignore">
        {#snippet child({ props })}
          <div {...props} class={["dialog floating", { wide }]}>
            <!-- Some dialogs hold forms of their own. -->
            <svelte:element this={onsubmit ? "form" : "div"} class="parts" onsubmit={onsubmit && submit}>
              <Dialog.Title level={2}>{title}</Dialog.Title>
              <div class="body stack">{@render children()}</div>
              {#if actions}<div class="actions row end">{@render actions()}</div>{/if}
              <div class="close"><Button kind="quiet" icon={X} label="Close" onclick={onclose} /></div>
            </svelte:element>
          </div>
        {/snippet}
      </Dialog.Content>
    </div>
  </Dialog.Portal>
</Dialog.Root>

<style>
  .overlay {
    position: fixed;
    inset: 0;
    z-index: 10;
    display: grid;
    place-items: center;
    background: light-dark(#14182a52, #0000008c);
  }
  .dialog {
    position: relative;
    width: min(460px, 100vw - 32px);
  }
  .wide {
    width: min(680px, 100vw - 32px);
  }
  .parts {
    display: flex;
    flex-direction: column;
    max-height: calc(100vh - 40px);
  }
  .parts > :global([data-dialog-title]) {
    padding: 16px 52px 8px 20px;
    font-size: 15px;
    font-weight: 600;
  }
  .body {
    padding: 4px 20px 20px;
    overflow-y: auto;
  }
  .actions {
    padding: 12px 20px;
    border-top: 1px solid var(--line);
  }
  .close {
    position: absolute;
    top: 12px;
    right: 12px;
  }
</style>
