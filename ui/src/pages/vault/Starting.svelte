<script lang="ts">
  import Door from "./Door.svelte";
</script>

<Door title="Lanyard" detail="Starting…" />
