<script lang="ts">
  import * as api from "$lib/api/owner";
  import type { BrokerStatus, SettingsView } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Confirm from "$lib/components/Confirm.svelte";
  import Section from "$lib/components/Section.svelte";
  import Segmented from "$lib/components/Segmented.svelte";
  import { count } from "$lib/format";
  import { toasts } from "$lib/state/toasts.svelte";
  import PassphraseChange from "./PassphraseChange.svelte";
  import StartAtLogin from "./StartAtLogin.svelte";

  let { status, settings }: { status: BrokerStatus; settings: SettingsView } = $props();

  let isSettingPassphrase = $state(false);
  let shorter = $state<number>();
  const periods = $derived(
    [...new Set([7, 30, 90, 365, settings.retention_days])]
      .sort((a, b) => a - b)
      .map((days) => ({ value: String(days), label: count(days, "day") })),
  );
  const keptBy = $derived(
    [status.uses_keychain && "this computer's keychain", status.has_passphrase && "your passphrase"].filter(
      Boolean,
    ),
  );

  const keep = (retention_days: number) => api.editSettings({ retention_days });

  function choose(days: number) {
    if (days < settings.retention_days) shorter = days;
    else void toasts.attempt(() => keep(days));
  }
</script>

<Section title="General">
  <div class="card list">
    <div><StartAtLogin hint="Keeps the tray up, and HTTP entries working." /></div>
    <div class="row">
      <div class="grow">
        <p>Passphrase</p>
        <p class="muted small">The vault opens with {keptBy.join(" or ")}.</p>
      </div>
      <Button onclick={() => (isSettingPassphrase = true)}>
        {status.has_passphrase ? "Change the passphrase…" : "Set a passphrase…"}
      </Button>
    </div>
    <div class="row">
      <div class="grow">
        <p>Keep activity for</p>
        <p class="muted small">Older records are deleted.</p>
      </div>
      <Segmented
        label="Keep activity for"
        value={String(settings.retention_days)}
        options={periods}
        onchange={(days) => choose(Number(days))}
      />
    </div>
  </div>
</Section>

{#if isSettingPassphrase}<PassphraseChange onclose={() => (isSettingPassphrase = false)} />{/if}
{#if shorter}
  {const days = $derived(shorter)}
  <Confirm
    title="Keep only {count(days, 'day')}?"
    action="Delete older activity"
    work={() => keep(days)}
    onclose={() => (shorter = undefined)}
  >
    <p>All activity older than {count(days, "day")} is deleted for good.</p>
  </Confirm>
{/if}

<style>
  .grow p:first-child {
    font-weight: 500;
  }
</style>
