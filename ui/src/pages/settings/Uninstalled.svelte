<script lang="ts">
  import { quit } from "$lib/api/shell";
  import Button from "$lib/components/Button.svelte";
  import Door from "../vault/Door.svelte";
  import { leaving } from "./leaving.svelte";
  import UninstallSteps from "./UninstallSteps.svelte";
</script>

{#if leaving.result}
  <Door title="Lanyard is uninstalled" detail="Quit, and then remove the program the way you installed it.">
    <UninstallSteps title="What was done" steps={{ ...leaving.result, changes: [] }} />
    <Button kind="primary" onclick={quit}>Quit</Button>
  </Door>
{:else}
  <Door title="Uninstalling…" detail="Lanyard is putting your agents' files back." />
{/if}
