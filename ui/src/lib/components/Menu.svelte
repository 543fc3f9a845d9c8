<script lang="ts" module>
  import type { Component } from "svelte";

  export interface Item {
    label: string;
    icon: Component;
    onselect: () => void;
    danger?: boolean;
  }
</script>

<script lang="ts">
  import Ellipsis from "@lucide/svelte/icons/ellipsis";
  import { DropdownMenu } from "bits-ui";

  interface Props {
    label: string;
    items: Item[];
    /** With an icon the label is shown. Without one, the button is three dots. */
    icon?: Component;
  }

  let { label, items, icon: Icon }: Props = $props();
  let open = $state(false);
</script>

<DropdownMenu.Root bind:open>
  <DropdownMenu.Trigger class={Icon ? "button" : "button quiet square"} aria-label={label}>
    {#if Icon}<Icon />{label}{:else}<Ellipsis />{/if}
  </DropdownMenu.Trigger>
  <!-- Even closed it is slow to make, and a list has one in each row. -->
  {#if open}<DropdownMenu.Portal>
      <DropdownMenu.Content class="floating menu" align="end" sideOffset={4} preventScroll={false}>
        {#each items as item (item.label)}
          <DropdownMenu.Item class="row" data-tone={item.danger ? "bad" : undefined} onSelect={item.onselect}>
            <item.icon />{item.label}
          </DropdownMenu.Item>
        {/each}
      </DropdownMenu.Content>
    </DropdownMenu.Portal>{/if}
</DropdownMenu.Root>

<style>
  :global {
    .menu {
      min-width: 190px;
      padding: 5px;
      outline: none;
    }
    .menu [role="menuitem"] {
      padding: 5px 9px;
      border-radius: 6px;
      outline: none;
      color: var(--tone, var(--text));
      cursor: pointer;
    }
    .menu svg {
      color: var(--tone, var(--muted));
    }
    .menu [data-highlighted] {
      background: var(--tone-soft, var(--accent-soft));
    }
  }
</style>
