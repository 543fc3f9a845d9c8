<script lang="ts">
  import LoaderCircle from "@lucide/svelte/icons/loader-circle";
  import * as api from "$lib/api/owner";
  import type { ConnectionId, SignInLink } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import CopyButton from "$lib/components/CopyButton.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import TextField from "$lib/components/TextField.svelte";
  import { countdown, hostOf } from "$lib/format";
  import { now } from "$lib/state/clock";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { openInBrowser } from "./sign-in";

  interface Props {
    id: ConnectionId;
    waiting: SignInLink;
    busy: boolean;
    onnext: () => void;
  }

  let { id, waiting, busy, onnext }: Props = $props();

  const task = new Task();
  let pasted = $state("");

  function finish(event: SubmitEvent) {
    event.preventDefault();
    void task.run(() => api.finishSignIn({ url: pasted }));
  }
</script>

<section class="card padded stack" aria-label="Waiting for the browser">
  <div class="row head">
    <LoaderCircle class="spin" />
    <div class="grow">
      <h2>Finish signing in with your browser</h2>
      <p class="muted">
        At {hostOf(waiting.link)}{#if waiting.expected_account}, as <strong>
            {inert(waiting.expected_account)}
          </strong>{/if}. The link is good for
        <span class="number">{countdown(waiting.expires_at, now())}</span>.
      </p>
      {#if waiting.scopes.length}<p class="muted">Scopes: {inert(waiting.scopes.join(", "))}</p>{/if}
    </div>
    <Button kind="quiet" onclick={() => task.run(() => api.giveUpSignIn(id))}>Cancel</Button>
  </div>
  <div class="row wrap">
    <Button onclick={() => openInBrowser(waiting.link)}>Open again</Button>
    <CopyButton text={waiting.link} label="Copy the sign-in link" />
    <Button {busy} onclick={onnext}>The browser shows an error</Button>
  </div>
  <Disclosure label="The browser did not come back" open={waiting.callback === "pasted"}>
    <form class="row bottom" onsubmit={finish}>
      <TextField label="The address that the browser ended on" required bind:value={pasted} />
      <Button type="submit" busy={task.busy}>Finish</Button>
    </form>
  </Disclosure>
  <ErrorNotice error={task.error} />
</section>

<style>
  .head {
    align-items: start;
    gap: 10px;
  }
  .head > :global(svg) {
    margin-top: 3px;
    color: var(--accent-text);
  }
</style>
