<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Copy from "@lucide/svelte/icons/copy";
  import { toasts } from "../state/toasts.svelte";
  import Button from "./Button.svelte";

  interface Props {
    text: string;
    label: string;
    /** Shows only the icon. */
    bare?: boolean;
    kind?: "primary";
  }

  let { text, label, bare = false, kind }: Props = $props();
  let isCopied = $state(false);
  const icon = $derived(isCopied ? Check : Copy);

  const copy = () =>
    toasts.attempt(async () => {
      await navigator.clipboard.writeText(text);
      isCopied = true;
      setTimeout(() => (isCopied = false), 1500);
    });
</script>

{#if bare}
  <Button kind="quiet" {icon} {label} onclick={copy} />
{:else}
  <Button {kind} {icon} onclick={copy}>{label}</Button>
{/if}
<span class="unseen" role="status">{isCopied ? "Copied" : ""}</span>
