import { ScriptedServer, tool } from "../../servers/scripted.ts";

const text = (description: string) => ({ type: "string", description });
const reads = (name: string, description: string) =>
  tool(name, { description, annotations: { readOnlyHint: true } });
const writes = (name: string, description: string) => tool(name, { description });

export const TRACKER_TOOLS = [
  tool("create_issue", {
    description: "Open a new issue in a repository.",
    inputSchema: {
      type: "object",
      required: ["repo", "title"],
      properties: {
        repo: text("The repository, as owner/name."),
        title: text("One line that says what is wrong."),
        priority: { type: "string", enum: ["low", "normal", "urgent"] },
        parent: { type: "integer", description: "The number of the parent issue." },
      },
    },
  }),
  writes("add_comment", "Comment on an issue, in Markdown."),
  writes("update_issue", "Change an issue's title, state, labels or assignee."),
  writes("delete_issue", "Delete an issue and its comments for good."),
  writes("delete_project", "Delete a project and everything in it."),
  reads("get_issue", "Fetch one issue with its comments."),
  reads("list_projects", "List the projects that you can see."),
  reads("search_issues", "Find issues by words, label, state or assignee."),
];

/** An issue tracker that needs no sign-in. Each tool answers with its arguments. */
export const startTracker = (tools: object[] = TRACKER_TOOLS) => ScriptedServer.start({ tools });
