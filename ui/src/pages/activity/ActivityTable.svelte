<script lang="ts">
  import ActivityIcon from "@lucide/svelte/icons/activity";
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import { untrack } from "svelte";
  import type { Filter } from "$lib/api/owner";
  import type { Activity, RunId } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Empty from "$lib/components/Empty.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import VirtualTable from "$lib/components/VirtualTable.svelte";
  import ActivityCells from "./ActivityCells.svelte";
  import ActivityDialog from "./ActivityDialog.svelte";
  import { Feed } from "./feed.svelte";

  interface Props {
    filter: Filter;
    isFiltered: boolean;
    /** Until the filter's first rows have come. */
    isReading: boolean;
    onrun: (run: RunId) => void;
  }

  let { filter, isFiltered, isReading = $bindable(), onrun }: Props = $props();

  const feed = $derived(new Feed(filter));
  /** Those of the last filter stay until the new ones come, so that typing does not flicker. */
  let rows = $state.raw<Activity[]>();
  let table: VirtualTable<Activity>;
  let scrolled = $state(0);
  let isPointedAt = $state(false);
  let opened = $state.raw<Activity>();

  $effect.pre(() => {
    isReading = !feed.rows && !feed.error;
    if (feed.rows || feed.error) rows = feed.rows;
  });

  $effect(() => {
    table.scrollToTop();
    return feed.follow();
  });

  // Rows hold still while someone reads them.
  $effect(() => {
    const isRead = feed.newest.length === 0 || scrolled > 0 || isPointedAt;
    if (!isRead) untrack(() => feed.showNewest());
  });

  function showNewest() {
    feed.showNewest();
    table.scrollToTop();
  }
</script>

<ErrorNotice error={feed.error} />
<div
  class="place"
  role="presentation"
  onpointerenter={() => (isPointedAt = Boolean(rows?.length))}
  onpointerleave={() => (isPointedAt = false)}
>
  <VirtualTable
    label="Activity"
    items={rows ?? []}
    key={(it) => it.id}
    rowHeight={34}
    columns="88px minmax(0, 1fr) minmax(0, 2fr) 96px minmax(0, 2.2fr) 64px"
    onnearend={() => feed.readOlder()}
    bind:scrolled
    bind:this={table}
  >
    {#snippet head()}
      {#each ["Time", "Agent", "Call", "Decision", "Rule", "Outcome"] as title (title)}
        <div role="columnheader" class={{ optional: title === "Rule" }}>{title}</div>
      {/each}
    {/snippet}
    {#snippet row(activity)}
      <ActivityCells {activity} search={filter.search ?? ""} onopen={() => (opened = activity)} />
    {/snippet}
    {#snippet empty()}
      {#if rows && (rows === feed.rows || isFiltered)}
        <Empty
          icon={ActivityIcon}
          title={isFiltered ? "Nothing matches" : "No calls yet"}
          detail={isFiltered
            ? undefined
            : "Each call that an agent makes, and each refusal, will appear here."}
        />
      {/if}
    {/snippet}
  </VirtualTable>
  {#if feed.unseen}
    <div class="new">
      <Button kind="primary" icon={ArrowUp} onclick={showNewest}>Show what is new</Button>
    </div>
  {/if}
</div>

{#if opened}<ActivityDialog activity={opened} {onrun} onclose={() => (opened = undefined)} />{/if}

<style>
  .place {
    --narrow-columns: 88px minmax(0, 1fr) minmax(0, 2.1fr) 96px 64px;
    position: relative;
    display: flex;
    flex: 1;
  }
  .new {
    position: absolute;
    top: 42px;
    left: 50%;
    z-index: 3;
    translate: -50%;
  }
</style>
