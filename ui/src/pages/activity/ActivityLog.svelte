<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import FileJson from "@lucide/svelte/icons/file-braces";
  import Sheet from "@lucide/svelte/icons/sheet";
  import X from "@lucide/svelte/icons/x";
  import { query, type Filter } from "$lib/api/owner";
  import { saveActivity, type ExportFormat } from "$lib/api/shell";
  import type { ConnectionId, Outcome, Verdict } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Menu from "$lib/components/Menu.svelte";
  import Search from "$lib/components/Search.svelte";
  import Select from "$lib/components/Select.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import { OUTCOME, VERDICT, namesOr, options } from "$lib/words";
  import ActivityTable from "./ActivityTable.svelte";
  import Chart from "./Chart.svelte";

  /** With `connection`, it shows only that one's. */
  let { connection }: { connection?: ConnectionId } = $props();

  const broker = useBroker();
  const names = $derived(broker.connections.value?.map(({ name }) => name) ?? []);
  let chosen = $state({
    search: "",
    agent: "",
    connection: "",
    run: "",
    decision: "" as Verdict | "",
    outcome: "" as Outcome | "",
  });
  let showsOwn = $state(false);
  let typed = $state("");
  let isReading = $state(false);

  // A search can be slow, so what is typed during one waits for its end.
  $effect(() => {
    if (!isReading) chosen.search = typed.trim();
  });

  const filter: Filter = $derived({
    ...chosen,
    connection: connection ?? chosen.connection,
    decision: chosen.decision || null,
    outcome: chosen.outcome || null,
    calls_only: !showsOwn && chosen.decision !== "housekeeping",
  });

  const save = (format: ExportFormat) => () =>
    toasts.attempt(async () => {
      toasts.show({ text: "Exported.", detail: await saveActivity(format, query(filter)), tone: "neutral" });
    });
  const exports = [
    { label: "CSV", icon: Sheet, onselect: save("csv") },
    { label: "JSON Lines", icon: FileJson, onselect: save("jsonl") },
  ];
</script>

{#if !connection}<Chart {filter} />{/if}

<div class="stack filters">
  <div class="row">
    <Search label="Search tools and methods" bind:value={typed} />
    <Checkbox label="Lanyard's own requests" bind:checked={showsOwn} />
    <Menu label="Export" icon={Download} items={exports} />
  </div>
  <div class="row">
    <Select label="Agent" bare options={namesOr("Any agent", broker.agents)} bind:value={chosen.agent} />
    {#if !connection}
      <Select
        label="Connection"
        bare
        options={namesOr("Any connection", names)}
        bind:value={chosen.connection}
      />
    {/if}
    <Select
      label="Decision"
      bare
      options={[{ value: "", label: "Any decision" }, ...options(VERDICT)]}
      bind:value={chosen.decision}
    />
    <Select
      label="Outcome"
      bare
      options={[{ value: "", label: "Any outcome" }, ...options(OUTCOME)]}
      bind:value={chosen.outcome}
    />
    {#if chosen.run}<Button icon={X} onclick={() => (chosen.run = "")}>One run</Button>{/if}
  </div>
</div>

<ActivityTable
  {filter}
  bind:isReading
  isFiltered={Object.values(chosen).some(Boolean)}
  onrun={(run) => (chosen.run = run)}
/>

<style>
  .filters {
    gap: 8px;
  }
  .row:first-child {
    gap: 14px;
  }
</style>
