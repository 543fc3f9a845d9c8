<script lang="ts">
  import type { Header } from "../api/types";
  import Rows from "./Rows.svelte";
  import TextField from "./TextField.svelte";

  interface Props {
    pairs: Header[];
    noun: string;
    /** Makes the values secret. These names have one stored already, which an empty field keeps. */
    stored?: string[];
  }

  let { pairs = $bindable(), noun, stored }: Props = $props();
</script>

<Rows bind:items={pairs} {noun} blank={{ name: "", value: "" }}>
  {#snippet row(pair, bare)}
    {const isStored = $derived(stored?.includes(pair.name))}
    <TextField label="Name of the {noun}" {bare} required bind:value={pair.name} />
    <TextField
      label="Value"
      {bare}
      type={stored ? "password" : "text"}
      required={isStored === false}
      placeholder={isStored ? "Unchanged" : ""}
      bind:value={pair.value}
    />
  {/snippet}
</Rows>
