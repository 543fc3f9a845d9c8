<!-- Whatever stands between a connection and working, with the one thing to do about it. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { failure } from "$lib/api/errors";
  import * as api from "$lib/api/owner";
  import type { ConnectionDetail } from "$lib/api/types";
  import Button from "$lib/components/Button.svelte";
  import ErrorNotice from "$lib/components/ErrorNotice.svelte";
  import Notice from "$lib/components/Notice.svelte";
  import { router } from "$lib/state/route.svelte";
  import { Task, type Job } from "$lib/state/task.svelte";
  import { inert } from "$lib/text";
  import { STATUS } from "$lib/words";
  import Issuer from "./Issuer.svelte";
  import Remedy from "./Remedy.svelte";
  import { beginSignIn, signInAction, takesToken } from "./sign-in";
  import Waiting from "./Waiting.svelte";

  let { connection }: { connection: ConnectionDetail } = $props();

  const task = new Task();
  const isActive = $derived(connection.status === "active");
  const error = $derived(task.error ?? connection.trouble);
  const reason = $derived(
    inert(`${STATUS[connection.status].label}: ${connection.status_reason ?? "it needs a sign-in"}`),
  );

  const connect = (nextCallback = false) => task.run((job) => beginSignIn(connection.id, job, nextCallback));

  async function retry(job: Job) {
    const needsSignIn = task.error || !isActive || error?.error.startsWith("sign_in");
    await (needsSignIn ? beginSignIn(connection.id, job) : api.refreshTools(connection.id, job.signal));
    task.clear();
  }

  // The button that led here asked for a sign-in. The request is used up, so that it is made only once.
  $effect(() => {
    const { route } = router;
    if (route.page !== "connection" || !route.connect) return;
    router.go({ ...route, connect: false });
    untrack(() => takesToken(connection) || void connect());
  });
</script>

{#if connection.signing_in}
  <Waiting id={connection.id} waiting={connection.signing_in} busy={task.busy} onnext={() => connect(true)} />
  <ErrorNotice error={task.error} />
{:else if !isActive && takesToken(connection)}
  {const refused = $derived(
    failure("sign_in_needed", reason, "Paste a new one. Its rules and agents stay as they are."),
  )}
  <Remedy {connection} error={{ ...refused, fix: { kind: "replace_token" } }} retry={async () => {}} />
{:else if error && (isActive || task.error || error.fix)}
  <Remedy {connection} {error} tone="warn" {retry} />
{:else if connection.status === "pending"}
  <ErrorNotice {error} tone="warn" />
  <Issuer {connection} {task} onconnect={() => connect()} />
{:else if !isActive}
  <Notice
    tone={STATUS[connection.status].tone}
    title={reason}
    detail={error ? inert(error.detail) : "Signing in again keeps its rules and agents."}
  >
    {#snippet actions()}
      <Button kind="primary" busy={task.busy} onclick={() => connect()}>{signInAction(connection)}</Button>
    {/snippet}
  </Notice>
{/if}
