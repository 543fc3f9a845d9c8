<!-- Fills what is left of the page, and renders only the rows in view. -->
<script lang="ts" generics="Item">
  import type { Snippet } from "svelte";
  import { InView } from "../state/in-view.svelte";

  interface Props {
    label: string;
    items: Item[];
    key: (item: Item) => string | number;
    rowHeight: number;
    /** The `grid-template-columns` of the head and of every row. */
    columns: string;
    head: Snippet;
    row: Snippet<[Item]>;
    empty: Snippet;
    /** Pixels from the top. */
    scrolled?: number;
    onnearend?: () => void;
  }

  let {
    label,
    items,
    key,
    rowHeight,
    columns,
    head,
    row,
    empty,
    scrolled = $bindable(0),
    onnearend,
  }: Props = $props();

  const inView = $derived(new InView(() => items.length, rowHeight));
  const { first, end } = $derived(inView);
  let viewport: HTMLElement;

  $effect(() => {
    if (end >= items.length) onnearend?.();
  });

  export function scrollToTop() {
    viewport.scrollTop = 0;
  }
</script>

<div class="frame card" style:--columns={columns} style:--height="{rowHeight}px">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
  <div class="viewport" tabindex="0" bind:this={viewport} onscroll={() => (scrolled = viewport.scrollTop)}>
    <div role="table" aria-label={label} aria-rowcount={items.length + 1}>
      <div class="head" role="row" aria-rowindex="1">{@render head()}</div>
      <div
        role="rowgroup"
        style:height="{items.length * rowHeight}px"
        style:padding-top="{first * rowHeight}px"
        {@attach inView.follow}
      >
        {#each items.slice(first, end) as item, at (key(item))}
          <div class="line" role="row" aria-rowindex={first + at + 2}>{@render row(item)}</div>
        {/each}
      </div>
    </div>
    {#if items.length === 0}{@render empty()}{/if}
  </div>
</div>

<style>
  .frame {
    position: relative;
    flex: 1;
    min-height: 200px;
    container-type: inline-size;
  }
  /* It keeps clear of the card's corners. Rounding what scrolls would need a mask, which quadruples a frame's cost. */
  .viewport {
    position: absolute;
    inset: 6px 0;
    overflow-y: auto;
    scroll-padding-top: 40px;
  }
  [role="row"] {
    position: relative;
    display: grid;
    grid-template-columns: var(--columns);
    align-items: center;
    column-gap: 12px;
    padding: 0 14px;
    border-bottom: 1px solid var(--line);
  }
  .head[role="row"] {
    position: sticky;
    top: 0;
    z-index: 2;
    height: 36px;
    padding-bottom: 4px;
    background: var(--surface);
    color: var(--muted);
    font-size: 12px;
    font-weight: 500;
  }
  .line {
    height: var(--height);
  }
  .line:hover {
    background: var(--sunken);
  }
  @container (width < 700px) {
    [role="row"] :global(.optional) {
      display: none;
    }
    [role="row"] {
      grid-template-columns: var(--narrow-columns, var(--columns));
    }
  }
</style>
