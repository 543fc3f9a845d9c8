<script lang="ts">
  import type { Subject } from "$lib/api/types";
  import Select from "$lib/components/Select.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { options } from "$lib/words";

  let { subject = $bindable(), placeholder }: { subject: Subject; placeholder: string } = $props();

  const KINDS = options({ tool: "Tools", resources: "Resources", prompts: "Prompts" });
  const tool = $derived(typeof subject === "string" ? undefined : subject.tool);
</script>

<Select
  label="About"
  options={KINDS}
  bind:value={
    () => (typeof subject === "string" ? subject : "tool"),
    (to) => (subject = to === "tool" ? { tool: "" } : to)
  }
/>
{#if tool !== undefined}
  <TextField
    label="Tool"
    mono
    required
    {placeholder}
    bind:value={() => tool, (to) => (subject = { tool: to ?? "" })}
  />
{/if}
