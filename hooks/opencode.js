// lanekeeper's plug-in for OpenCode: it shows each tool call to `lanekeeper hook opencode`, and throws its refusals.
// `lanekeeper init` writes this file and `lanekeeper uninstall` removes it, so edits to it are lost.
import { execFile } from "node:child_process";

const LANEKEEPER = "lanekeeper";
const TIMEOUT_MS = 600_000;

// `lanekeeper run` sets these for OpenCode's start, and its commands must not inherit them.
for (const name of process.env.LANEKEEPER_WHILE_LOADING?.split(" ") ?? []) delete process.env[name];
delete process.env.LANEKEEPER_WHILE_LOADING;

function send(event, payload) {
  return new Promise((resolve) => {
    const child = execFile(LANEKEEPER, ["hook", "opencode"], { timeout: TIMEOUT_MS }, (error, stdout) => {
      let answer;
      try {
        answer = JSON.parse(stdout);
      } catch {}
      resolve({ error, stdout, answer });
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: event, ...payload }));
  });
}

// Returns only on a clean exit with no answer, so a missing, killed or slow lanekeeper stops the call too.
async function guard(payload) {
  const { error, stdout, answer } = await send("tool.execute.before", payload);
  if (!error && !stdout) return;
  const silence = `lanekeeper gave no verdict (${error?.message ?? stdout}); run \`lanekeeper doctor\``;
  throw new Error(answer?.reason ?? silence);
}

// By session. A subagent has one of its own in OpenCode, and shares its parent's in lanekeeper.
const [parents, models, briefings] = [new Map(), new Map(), new Map()];
const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
const about = (id) => ({ sessionID: rootOf(id), agent_id: parents.has(id) ? id : undefined, model: models.get(id) });

export default {
  id: "lanekeeper",

  // OpenCode 1
  server: async ({ directory }) => ({
    event: async ({ event }) => {
      const session = event.type.startsWith("session.") && event.properties?.info;
      if (session?.parentID) parents.set(session.id, session.parentID);
    },
    "chat.params": async ({ sessionID, agent, model }) => {
      if (!["title", "summary", "compaction"].includes(agent)) models.set(sessionID, model?.id);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      const root = rootOf(sessionID);
      if (!briefings.has(root)) briefings.set(root, send("session.start", { sessionID: root, cwd: directory }));
      const text = (await briefings.get(root)).answer?.hookSpecificOutput?.additionalContext;
      // Some models take only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) =>
      guard({ tool, callID, args, cwd: directory, ...about(sessionID) }),
    "shell.env": async ({ sessionID, callID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = rootOf(sessionID);
      if (callID) env.OPENCODE_CALL_ID = callID;
    },
  }),

  // OpenCode 2
  async setup(context) {
    const cwd = context.location?.directory ?? context.directory;
    await context.tool.hook("execute.before", ({ tool, sessionID, id, input }) =>
      guard({ tool, sessionID, callID: id, args: input, cwd }),
    );
  },
};
