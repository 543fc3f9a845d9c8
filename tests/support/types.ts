export type * from "../../ui/src/lib/api/types.ts";

/** A server entry as `lanyard export` prints it for stdio. */
export interface Entry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

export interface ToolResult {
  content: { type: string; text?: string }[];
  isError?: boolean;
  structuredContent?: unknown;
}
