// The owner API's routes that read and edit runtimes' files.

import { get, post, type Some } from "./owner";
import type * as T from "./types";

export const runtimes = () => get<T.RuntimeView[]>("runtimes");
export const agents = () => get<T.AgentView[]>("agents");
export const previewAttach = (body: Some<T.Attach, "agent" | "connections">) =>
  post<T.Edits>("attach/preview", body);
export const previewDetach = (body: T.Detach) => post<T.Edits>("detach/preview", body);
export const previewRepair = (body: T.Repair) => post<T.Edits>("repair/preview", body);
export const repair = (body: T.Repair) => post<T.Edits>("repair", body);

export const previewImport = (body: Some<T.Import>) => post<T.ImportPreview>("import/preview", body);
export const importOffers = (body: T.Import, signal: AbortSignal) =>
  post<T.Imported[]>("import", body, signal);
export const originals = () => get<T.OriginalView[]>("originals");
export const undoImport = (body: T.UndoImport) => post<T.Edits>("import/undo", body);

export const previewUninstall = (body: T.Uninstall) => post<T.Uninstalled>("uninstall/preview", body);
export const uninstall = (body: T.Uninstall) => post<T.Uninstalled>("uninstall", body);
