import type { ToolView } from "$lib/api/types";
import { contains } from "$lib/text";

/** A line of the table: a group's heading, which stands for all its tools, or one tool. */
export interface Line {
  key: string;
  tools: ToolView[];
  group?: (typeof GROUPS)[number];
}

const GROUPS = [
  { title: "To review", note: "New or changed" },
  { title: "Writes", note: "May change things" },
  { title: "Reads", note: "Read-only, the server claims" },
] as const;

const groupOf = (tool: ToolView) => GROUPS[tool.pending ? 0 : tool.read_only ? 2 : 1];

export function linesOf(all: ToolView[], search: string): Line[] {
  const found = all.filter((tool) => contains(tool.name, search) || contains(tool.description, search));
  return GROUPS.flatMap((group) => {
    const tools = found.filter((tool) => groupOf(tool) === group);
    if (tools.length === 0) return [];
    return [{ key: group.title, tools, group }, ...tools.map((it) => ({ key: `:${it.name}`, tools: [it] }))];
  });
}

/** The policy that all of them have, if there is one. */
export const sharedPolicy = ([first, ...rest]: ToolView[]) =>
  rest.every((tool) => tool.policy === first?.policy) ? first?.policy : undefined;
