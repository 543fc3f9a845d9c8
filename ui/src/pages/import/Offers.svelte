<!-- What an import would do. Nothing is fetched or edited until the owner presses its button. -->
<script lang="ts">
  import Import from "@lucide/svelte/icons/import";
  import { importOffers } from "$lib/api/runtimes";
  import { claimDeepLink } from "$lib/api/shell";
  import type { Imported, ImportPreview, Offer } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import Checkbox from "$lib/components/Checkbox.svelte";
  import Disclosure from "$lib/components/Disclosure.svelte";
  import Empty from "$lib/components/Empty.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import Steps from "$lib/components/Steps.svelte";
  import { count, listed } from "$lib/format";
  import { useBroker } from "$lib/state/broker.svelte";
  import { Task } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { offerRecovery } from "../connections/RecoveryOffer.svelte";
  import { choiceOf, draftOf, type Draft } from "./choices";
  import OfferRow from "./OfferRow.svelte";

  interface Props {
    preview: ImportPreview;
    file?: string;
    onimported: (outcomes: Imported[]) => void;
  }

  let { preview: latest, file, onimported }: Props = $props();

  const { connections } = useBroker();
  const task = new Task();
  // Importing changes the files one by one, and the list must not shrink under the owner's eyes.
  let running = $state.raw<ImportPreview>();
  const preview = $derived(running ?? latest);
  const drafts = $state<Record<string, Draft>>({});
  let allowsPrivate = $state(false);

  const draft = (offer: Offer) => drafts[offer.key] ?? draftOf(offer);
  const taken = $derived(preview.offers.filter((it) => draft(it).isTaken));
  const onPrivate = $derived(taken.filter((it) => it.is_private && !it.existing).map((it) => it.name));

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const isFirst = connections.value?.length === 0;
    const body = {
      file: file ?? null,
      choices: taken.map((it) => choiceOf(it, draft(it))),
      allow_private: allowsPrivate && onPrivate.length > 0,
      review: preview.review,
    };
    running = preview;
    const outcomes = await task.run(async ({ job, signal }) =>
      importOffers({ ...body, job, deep_link: await claimDeepLink() }, signal),
    );
    running = undefined;
    if (isFirst && outcomes?.some((it) => it.connection)) offerRecovery();
    if (outcomes) onimported(outcomes);
  }
</script>

<form class="stack" onsubmit={submit}>
  {#each preview.problems as error, at (at)}<ErrorNotice {error} tone="warn" />{/each}
  {#if preview.loosens.length}
    <Notice tone="warn" title="This file would let agents do more than they can now">
      <ul class="stack tight">
        {#each preview.loosens as sentence, at (at)}<li>{inert(sentence)}</li>{/each}
      </ul>
    </Notice>
  {:else if preview.is_setup}
    <Notice tone="good" title="This file loosens nothing" />
  {/if}
  {#if preview.offers.length}
    <ul class="card list">
      {#each preview.offers as offer (offer.key)}
        <OfferRow {offer} draft={draft(offer)} onchange={(to) => (drafts[offer.key] = to)} />
      {/each}
    </ul>
    {#if onPrivate.length}
      <Checkbox
        label="Allow private addresses"
        hint="For {listed(onPrivate)}, on this computer or its network. Lanyard refuses these otherwise."
        bind:checked={allowsPrivate}
      />
    {/if}
    <ErrorNotice error={task.error} />
    <div class="row">
      <p class="grow muted">
        {preview.is_setup
          ? "The file holds no secret. You sign in to each server as yourself."
          : "Each entry is replaced once its connection works. You can undo that."}
      </p>
      {#if task.busy}<Button onclick={() => task.cancel()}>Cancel</Button>{/if}
      <Button kind="primary" type="submit" busy={task.busy} disabled={taken.length === 0}>
        Import {count(taken.length, "server")}
      </Button>
    </div>
    {#if task.busy}<div class="card padded"><Steps steps={task.steps} busy /></div>{/if}
  {:else}
    <div class="card">
      <Empty icon={Import} title="Nothing to import" detail="Lanyard found no remote server to take over." />
    </div>
  {/if}
  {#if preview.left_alone.length}
    <Disclosure label="Left alone ({preview.left_alone.length})">
      <ul class="card list">
        {#each preview.left_alone as { file, entry, reason }, at (at)}
          <li>
            <p><strong>{inert(entry)}</strong> <span class="muted">· {inert(reason)}</span></p>
            <code class="muted">{inert(file)}</code>
          </li>
        {/each}
      </ul>
    </Disclosure>
  {/if}
</form>
