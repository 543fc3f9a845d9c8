<!-- A list that the owner adds to and takes from, such as headers or conditions. -->
<script lang="ts" generics="Item extends object">
  import Plus from "@lucide/svelte/icons/plus";
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";
  import Button from "./Button.svelte";

  interface Props {
    items: Item[];
    noun: string;
    blank: NoInfer<Item>;
    /** `bare` is false for the first row, whose labels head the columns. */
    row: Snippet<[item: Item, bare: boolean]>;
  }

  let { items = $bindable(), noun, blank, row }: Props = $props();
</script>

<div class="stack">
  {#each items as item, at (item)}
    <div class="row bottom">
      {@render row(item, at > 0)}
      <Button kind="quiet" icon={X} label="Remove {noun}" onclick={() => (items = items.toSpliced(at, 1))} />
    </div>
  {/each}
  <div><Button icon={Plus} onclick={() => (items = [...items, { ...blank }])}>Add {noun}</Button></div>
</div>

<style>
  .stack {
    gap: 8px;
  }
</style>
