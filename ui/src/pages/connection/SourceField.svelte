<!-- Where an injected value comes from. -->
<script lang="ts">
  import type { ValueSource } from "$lib/api/types";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { useBroker } from "$lib/state/broker.svelte";

  let { source = $bindable(), bare }: { source: ValueSource; bare: boolean } = $props();

  const STATIC = "static:";
  const { settings } = useBroker();
  const isStatic = $derived(source.startsWith(STATIC));
  const attributes = $derived(Object.keys(settings.value?.profile.attributes ?? {}));
  const named = $derived(
    new Set([...["name", "email", "id", ...attributes].map((it) => `user.${it}`), "agent.name"]),
  );
  const options = $derived([
    ...[...named, ...(isStatic || named.has(source) ? [] : [source])].map((value) => ({
      value,
      label: value,
    })),
    { value: STATIC, label: "Fixed text" },
  ]);
</script>

<div class="row bottom">
  <Select
    label="Source"
    {bare}
    {options}
    bind:value={() => (isStatic ? STATIC : source), (to) => (source = to)}
  />
  {#if isStatic}
    <TextField
      label="Text"
      bare
      bind:value={() => source.slice(STATIC.length), (to) => (source = STATIC + to)}
    />
  {/if}
</div>

<style>
  div {
    flex: 1.8;
  }
</style>
