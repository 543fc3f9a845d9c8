<script lang="ts">
  import { startAtLogin } from "$lib/api/shell";
  import Switch from "$lib/components/Switch.svelte";
  import { Live } from "$lib/state/live.svelte";
  import { toasts } from "$lib/state/toasts.svelte";

  let { hint }: { hint: string } = $props();

  const isOn = new Live(startAtLogin);
  const change = (enabled: boolean) => toasts.attempt(async () => (isOn.value = await startAtLogin(enabled)));
</script>

<Switch label="Start at login" {hint} checked={isOn.value ?? false} onchange={change} />
