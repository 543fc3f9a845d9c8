<script lang="ts">
  import Page from "$lib/components/Page.svelte";
  import ActivityLog from "./ActivityLog.svelte";
</script>

<Page title="Activity" detail="What went out through Lanyard, for whom, and under which rule.">
  <ActivityLog />
</Page>
