<!-- A failure, with the change that gets past it offered in place. -->
<script lang="ts">
  import { onMount } from "svelte";
  import type { Fix, LanyardError } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import type { Tone } from "$lib/words";
  import type { Draft } from "./draft";
  import CaField from "./fields/CaField.svelte";
  import Credential from "./fields/Credential.svelte";
  import ScopeFields from "./fields/ScopeFields.svelte";
  import TokenFields from "./fields/TokenFields.svelte";

  interface Props {
    error: LanyardError;
    draft: Draft;
    offeredScopes?: string[];
    tone?: Tone;
    busy?: boolean;
    /** Called with the fix in the draft. */
    retry: () => void;
  }

  let { error, draft = $bindable(), offeredScopes, tone, busy, retry }: Props = $props();

  const LABELS: Record<Fix["kind"], string> = {
    allow_private: "Allow for this connection",
    trust_ca: "Trust it and try again",
    enter_token: "Continue",
    enter_client: "Continue",
    pin_issuer: "Treat them as one issuer",
    pin_resource: "Accept this resource",
    assume_pkce: "Use PKCE anyway",
    omit_resource: "Send no resource",
    edit_scopes: "Try these scopes",
    connect: "Connect again",
    replace_token: "Replace token",
    enter_passphrase: "Try again",
    confirm_in_window: "Try again",
  };
  const fix = $derived(error.fix);

  onMount(() => {
    const wantsToken = fix?.kind === "replace_token" || (fix?.kind === "enter_token" && !draft.clientId);
    if (wantsToken && draft.signIn !== "api_key") draft.signIn = "bearer";
  });

  function apply(event: SubmitEvent) {
    event.preventDefault();
    if (fix?.kind === "allow_private") draft.allowPrivate = true;
    if (fix?.kind === "pin_issuer") draft.issuerPair = { listed: fix.listed, claimed: fix.claimed };
    if (fix?.kind === "pin_resource") draft.resource = fix.resource;
    if (fix?.kind === "assume_pkce") draft.assumePkce = true;
    if (fix?.kind === "omit_resource") draft.omitResource = true;
    retry();
  }
</script>

<!-- With a fix at hand it is a question to the owner, and not yet a failure. -->
<ErrorNotice {error} tone={tone ?? (fix ? "warn" : "bad")}>
  <form class="stack" onsubmit={apply}>
    {#if fix?.kind === "trust_ca"}
      <CaField bind:pem={draft.caPem} />
    {:else if fix?.kind === "enter_token" || fix?.kind === "enter_client"}
      <Credential bind:draft redirectUri={fix.redirect_uri} needsEndpoints={fix.kind === "enter_token"} />
    {:else if fix?.kind === "edit_scopes"}
      <ScopeFields bind:scopes={draft.scopes} offered={offeredScopes} />
    {:else if fix?.kind === "replace_token"}
      <TokenFields bind:draft />
    {/if}
    <div class="row"><Button type="submit" {busy}>{fix ? LABELS[fix.kind] : "Try again"}</Button></div>
  </form>
</ErrorNotice>
