import type { ConnectionId } from "../api/types";

export type Tab = "overview" | "tools" | "rules" | "resources" | "identity" | "activity";

export type Route =
  | { page: "connections" }
  | { page: "add"; url?: string }
  | { page: "connection"; id: ConnectionId; tab?: Tab; search?: string; connect?: boolean }
  | { page: "agents" | "approvals" | "activity" | "settings" };

/** Kept in memory only: a webview may write its history to disk. */
class Router {
  route = $state.raw<Route>({ page: "connections" });

  go(route: Route) {
    this.route = route;
  }
}

export const router = new Router();
