import type { ConnectionId } from "../api/types";

export type Tab = "overview" | "tools" | "rules" | "resources" | "identity" | "activity";

export type Route =
  | { page: "connections" }
  | { page: "add"; url?: string; added?: ConnectionId }
  | { page: "connection"; id: ConnectionId; tab?: Tab; search?: string; connect?: boolean }
  | { page: "import"; file?: string }
  | { page: "agents" | "approvals" | "activity" | "settings" };

/** Kept in memory only: a webview may write its history to disk. */
class Router {
  route = $state.raw<Route>({ page: "connections" });

  go(route: Route) {
    this.route = route;
  }

  /** A connection that is being added or imported is in view already, with its next step. */
  show(id: ConnectionId) {
    if (this.route.page === "import") return;
    if (this.route.page !== "add" || this.route.added !== id) this.go({ page: "connection", id });
  }
}

export const router = new Router();
