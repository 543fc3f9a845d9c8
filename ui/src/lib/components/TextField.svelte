<script lang="ts">
  import type { HTMLInputAttributes } from "svelte/elements";
  import Field from "./Field.svelte";

  interface Props extends HTMLInputAttributes {
    label: string;
    value?: string;
    hint?: string;
    bare?: boolean;
    mono?: boolean;
    /** Makes it a text area of this height. */
    rows?: number;
  }

  let { label, value = $bindable(), hint, bare, mono = false, rows, placeholder, ...rest }: Props = $props();
  const shared = $derived({ class: ["input", { mono }], placeholder, spellcheck: false });
</script>

<Field {label} {hint} {bare}>
  {#snippet children(field)}
    {#if rows}
      <textarea {...field} {...shared} {rows} bind:value></textarea>
    {:else}
      <input {...field} {...shared} autocomplete="off" autocapitalize="off" {...rest} bind:value />
    {/if}
  {/snippet}
</Field>
