<script lang="ts">
  import type { Header } from "../api/types";
  import Rows from "./Rows.svelte";
  import TextField from "./TextField.svelte";

  let {
    pairs = $bindable(),
    noun,
    secret = false,
  }: { pairs: Header[]; noun: string; secret?: boolean } = $props();
</script>

<Rows bind:items={pairs} {noun} blank={{ name: "", value: "" }}>
  {#snippet row(pair, bare)}
    <TextField label="Name of the {noun}" {bare} required bind:value={pair.name} />
    <TextField
      label="Value"
      {bare}
      type={secret ? "password" : "text"}
      placeholder={secret ? "Kept secret" : ""}
      bind:value={pair.value}
    />
  {/snippet}
</Rows>
