<script lang="ts">
  import LogIn from "@lucide/svelte/icons/log-in";
  import Pencil from "@lucide/svelte/icons/pencil";
  import Radar from "@lucide/svelte/icons/radar";
  import ShieldOff from "@lucide/svelte/icons/shield-off";
  import Stethoscope from "@lucide/svelte/icons/stethoscope";
  import Trash from "@lucide/svelte/icons/trash";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail, ConnectionView } from "$lib/api/types";
  import Menu, { type Item } from "$lib/components/Menu.svelte";
  import { router } from "$lib/state/route.svelte";
  import { toasts } from "$lib/state/toasts.svelte";
  import CheckDialog from "./CheckDialog.svelte";
  import EditDialog from "./EditDialog.svelte";
  import EndDialog from "./EndDialog.svelte";

  type Kind = "edit" | "test" | "rediscover" | "revoke" | "remove";

  let { connection }: { connection: ConnectionView } = $props();

  let open = $state.raw<{ kind: Kind; detail: ConnectionDetail }>();
  const onclose = () => (open = undefined);
  const opens = (kind: Kind) => () =>
    toasts.attempt(async () => (open = { kind, detail: await api.connection(connection.id) }));
  const connect = () => router.go({ page: "connection", id: connection.id, connect: true });

  const canRevoke = $derived(connection.sign_in !== "none" && connection.status === "active");
  const items: Item[] = $derived([
    { label: "Edit…", icon: Pencil, onselect: opens("edit") },
    { label: "Test", icon: Stethoscope, onselect: opens("test") },
    { label: "Rediscover", icon: Radar, onselect: opens("rediscover") },
    ...(connection.sign_in === "oauth" ? [{ label: "Sign in again", icon: LogIn, onselect: connect }] : []),
    ...(canRevoke ? [{ label: "Revoke…", icon: ShieldOff, onselect: opens("revoke"), danger: true }] : []),
    { label: "Remove…", icon: Trash, onselect: opens("remove"), danger: true },
  ]);
</script>

<Menu label="More for {connection.name}" {items} />

{#if open?.kind === "edit"}
  <EditDialog connection={open.detail} {onclose} />
{:else if open?.kind === "test" || open?.kind === "rediscover"}
  <CheckDialog connection={open.detail} check={open.kind} {onclose} />
{:else if open}
  <EndDialog {connection} removes={open.kind === "remove"} {onclose} />
{/if}
