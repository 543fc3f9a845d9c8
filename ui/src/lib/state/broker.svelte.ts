import { createContext } from "svelte";
import * as api from "../api/owner";
import { Live } from "./live.svelte";

/** What most pages of an open vault need, read once for all of them. */
export class Broker {
  readonly connections = new Live(api.connections);
  readonly settings = new Live(api.settings);
  readonly attachments = new Live(api.attachments);
  readonly waiting = new Waiting();
  readonly agents = $derived(
    (this.attachments.value ?? [])
      .map(({ agent }) => agent)
      .filter((agent, at, all) => all.indexOf(agent) === at)
      .sort(),
  );
}

export class Waiting {
  readonly approvals = new Live(api.approvals, "approvals");
  readonly confirmations = new Live(api.confirmations, "approvals");
  readonly count = $derived((this.approvals.value?.length ?? 0) + (this.confirmations.value?.length ?? 0));
}

export const [useBroker, provideBroker] = createContext<Broker>();
