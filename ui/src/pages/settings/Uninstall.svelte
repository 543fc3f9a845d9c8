<script lang="ts">
  import Button from "$lib/components/Button.svelte";
  import Section from "$lib/components/Section.svelte";
  import UninstallDialog from "./UninstallDialog.svelte";

  let isOpen = $state(false);
</script>

<Section
  title="Uninstall"
  detail="Puts your agents' files back, and stops Lanyard. You see each change first."
>
  <div><Button onclick={() => (isOpen = true)}>Uninstall…</Button></div>
</Section>

{#if isOpen}<UninstallDialog onclose={() => (isOpen = false)} />{/if}
