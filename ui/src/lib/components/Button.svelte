<script lang="ts">
  import LoaderCircle from "@lucide/svelte/icons/loader-circle";
  import type { Component } from "svelte";
  import type { HTMLButtonAttributes } from "svelte/elements";

  interface Props extends HTMLButtonAttributes {
    kind?: "primary" | "danger" | "quiet";
    icon?: Component;
    /** Names a button that shows only its icon. */
    label?: string;
    /** It then does nothing, but keeps the focus, which a disabled button would lose. */
    busy?: boolean;
  }

  let { kind, icon: Icon, label, busy = false, onclick, children, ...rest }: Props = $props();
</script>

<button
  type="button"
  class={["button", kind, !children && "square"]}
  aria-label={label}
  title={label}
  aria-disabled={busy || undefined}
  onclick={(event) => (busy ? event.preventDefault() : onclick?.(event))}
  {...rest}
>
  {#if busy}<LoaderCircle class="spin" />{:else if Icon}<Icon />{/if}
  {@render children?.()}
</button>
