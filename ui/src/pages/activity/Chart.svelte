<!-- Tool calls in each of the last 24 hours, by outcome. -->
<script lang="ts">
  import * as api from "$lib/api/owner";
  import { clockTime, count, grouped } from "$lib/format";
  import { now } from "$lib/state/clock";
  import { Live } from "$lib/state/live.svelte";

  let { filter }: { filter: api.Filter } = $props();

  const HOUR = 3_600_000;
  const KINDS = [
    { kind: "ok", label: "OK" },
    { kind: "failed", label: "Failed" },
    { kind: "not_sent", label: "Not sent" },
  ] as const;

  const live = new Live(() => api.activityHours(filter), "activity");
  const thisHour = $derived(Math.floor(now() / HOUR));
  const hours = $derived(
    Array.from({ length: 24 }, (_, at) => {
      const from = (thisHour - 23 + at) * HOUR;
      const hour = live.value?.find((it) => it.from === from) ?? { from, ok: 0, failed: 0, not_sent: 0 };
      return { ...hour, all: hour.ok + hour.failed + hour.not_sent };
    }),
  );
  const tallest = $derived(Math.max(1, ...hours.map(({ all }) => all)));
  const total = (kind: "all" | (typeof KINDS)[number]["kind"]) =>
    hours.reduce((sum, hour) => sum + hour[kind], 0);
</script>

<figure class="card">
  <figcaption>
    <p><strong>{count(total("all"), "call")}</strong> <span class="muted">in 24 hours</span></p>
    {#each KINDS as { kind, label } (kind)}
      <p class="row small">
        <i class={kind}></i><span class="grow muted">{label}</span>{grouped(total(kind))}
      </p>
    {/each}
  </figcaption>
  <div class="plot" aria-hidden="true">
    {#each hours as hour, at (hour.from)}
      <div
        class="bar"
        title="{clockTime(hour.from)}: {hour.ok} OK, {hour.failed} failed, {hour.not_sent} not sent"
      >
        {#each KINDS as { kind } (kind)}
          {#if hour[kind]}<div class={kind} style:height="{(100 * hour[kind]) / tallest}%"></div>{/if}
        {/each}
        {#if at % 6 === 2}<span class="muted number">{clockTime(hour.from)}</span>{/if}
      </div>
    {/each}
  </div>
</figure>

<style>
  figure {
    display: flex;
    gap: 28px;
    padding: 12px 16px;
  }
  figcaption {
    min-width: 150px;
    font-variant-numeric: tabular-nums;
  }
  i {
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }
  .plot {
    display: flex;
    flex: 1;
    gap: 3px;
    margin-bottom: 16px;
    border-bottom: 1px solid var(--line);
  }
  .bar {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    gap: 1px;
    height: 57px;
  }
  .bar div {
    min-height: 2px;
    border-radius: 2px;
  }
  .bar span {
    position: absolute;
    top: calc(100% + 3px);
    font-size: 11px;
  }
  .ok {
    background: light-dark(#5d74ea, #7388f2);
  }
  .failed {
    background: light-dark(#d9483f, #f0756d);
  }
  .not_sent {
    background: light-dark(#e5a433, #e3b25c);
  }
  @media (height < 620px) {
    figure {
      display: none;
    }
  }
</style>
