<script lang="ts">
  import type { BrokerStatus } from "$lib/api/types";
  import Loaded from "$lib/components/Loaded.svelte";
  import Page from "$lib/components/Page.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import Backup from "../backup/Backup.svelte";
  import About from "./About.svelte";
  import General from "./General.svelte";
  import Judge from "./Judge.svelte";
  import Network from "./Network.svelte";
  import OwnClient from "./OwnClient.svelte";
  import Profile from "./Profile.svelte";
  import SetupFile from "./SetupFile.svelte";
  import Uninstall from "./Uninstall.svelte";

  let { status }: { status: BrokerStatus } = $props();
  const broker = useBroker();
</script>

<Page title="Settings">
  <Loaded live={broker.settings}>
    {#snippet children(settings)}
      <div class="stack loose">
        <General {status} {settings} />
        <Profile profile={settings.profile} />
        <Judge judge={settings.judge} />
        <Network {settings} />
        <OwnClient {settings} />
        <Backup />
        <SetupFile />
        <About {status} {settings} />
        <Uninstall />
      </div>
    {/snippet}
  </Loaded>
</Page>
