<script lang="ts">
  import Button from "$lib/components/Button.svelte";
  import Section from "$lib/components/Section.svelte";
  import BackUpDialog from "./BackUpDialog.svelte";
  import RestoreDialog from "./RestoreDialog.svelte";

  let shown = $state<"backup" | "restore">();
  const onclose = () => (shown = undefined);
</script>

<Section title="Backup" detail="One encrypted file with everything in the vault, to keep or to move.">
  <div class="row">
    <Button onclick={() => (shown = "backup")}>Back up…</Button>
    <Button onclick={() => (shown = "restore")}>Restore a backup…</Button>
  </div>
</Section>

{#if shown === "backup"}<BackUpDialog {onclose} />{/if}
{#if shown === "restore"}<RestoreDialog {onclose} />{/if}
