<script lang="ts">
  import Activity from "@lucide/svelte/icons/activity";
  import Bot from "@lucide/svelte/icons/bot";
  import Hand from "@lucide/svelte/icons/hand";
  import Plug from "@lucide/svelte/icons/plug";
  import Settings from "@lucide/svelte/icons/settings";
  import type { BrokerStatus } from "$lib/api/types";
  import Badge from "$lib/components/Badge.svelte";
  import Logo from "$lib/components/Logo.svelte";
  import { useBroker } from "$lib/state/broker.svelte";
  import { router } from "$lib/state/route.svelte";
  import Controls from "./Controls.svelte";

  let { status, isGone }: { status: BrokerStatus; isGone: boolean } = $props();

  const PAGES = [
    { page: "connections", label: "Connections", icon: Plug },
    { page: "agents", label: "Agents", icon: Bot },
    { page: "approvals", label: "Approvals", icon: Hand },
    { page: "activity", label: "Activity", icon: Activity },
    { page: "settings", label: "Settings", icon: Settings },
  ] as const;

  const { waiting } = useBroker();
  const current = $derived(PAGES.find(({ page }) => page === router.route.page)?.page ?? "connections");

  function shortcut(event: KeyboardEvent) {
    const page = event.key === "n" ? "add" : PAGES[Number(event.key) - 1]?.page;
    if (!page || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    router.go({ page });
  }
</script>

<svelte:window onkeydown={shortcut} />

<nav aria-label="Pages">
  <p class="brand row"><Logo size={26} />Lanyard</p>
  {#each PAGES as { page, label, icon: Icon } (page)}
    <button
      class="row"
      aria-current={page === current ? "page" : undefined}
      onclick={() => router.go({ page })}
    >
      <Icon />
      <span class="grow">{label}</span>
      {#if page === "approvals" && waiting.count}<Badge label={String(waiting.count)} tone="warn" />{/if}
    </button>
  {/each}
  <Controls {status} {isGone} />
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: clamp(172px, 19vw, 208px);
    padding: 18px 10px 10px;
    border-right: 1px solid var(--line);
    background: var(--sidebar);
    -webkit-user-select: none;
    user-select: none;
  }
  .brand {
    padding: 2px 6px 18px;
    font-size: 15px;
    font-weight: 600;
    letter-spacing: -0.01em;
  }
  button {
    gap: 10px;
    height: 32px;
    padding: 0 6px 0 10px;
    border-radius: var(--radius);
    color: var(--muted);
    font-weight: 500;
  }
  button:hover {
    background: var(--hover);
  }
  button[aria-current] {
    background: light-dark(#fff, #23252b);
    box-shadow: var(--shadow-small);
    color: var(--text);
  }
  button[aria-current] :global(svg) {
    color: var(--accent-text);
  }
</style>
