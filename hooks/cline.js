// lanekeeper's plug-in for Cline: it shows each tool call to `lanekeeper hook`, and skips what that refuses.
// `lanekeeper init` writes this file and `lanekeeper uninstall` removes it, so edits to it are lost.
import { execFile } from "node:child_process";

const LANEKEEPER = "lanekeeper";
const TIMEOUT_MS = 600_000;
// Cline runs a call whose hook has not answered in three seconds.
const PATIENCE_MS = 2_000;
const UNFINISHED = "lanekeeper is still judging this call, or saving what it would discard. Make the same call again.";

function send(event, payload) {
  return new Promise((resolve) => {
    const child = execFile(LANEKEEPER, ["hook", "cline"], { timeout: TIMEOUT_MS }, (error, stdout) => {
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

// Nothing only for a clean exit with no answer, so a missing, killed or slow lanekeeper stops the call too.
async function refusal(payload) {
  const { error, stdout, answer } = await send("PreToolUse", payload);
  if (!error && !stdout) return;
  return answer?.reason ?? `lanekeeper gave no verdict (${error?.message ?? stdout}); run \`lanekeeper doctor\``;
}

let session;
// The verdict that the last call did not wait for. It holds only for the very next one.
let awaited;

export default {
  name: "lanekeeper",
  manifest: { capabilities: ["hooks", "rules"] },

  setup(api, context) {
    session = { session_id: context.session?.sessionId, cwd: context.cwd ?? context.workspaceInfo?.rootPath };
    let started;
    const briefing = async () => {
      const { answer } = await (started ??= send("SessionStart", session));
      return answer?.hookSpecificOutput?.additionalContext ?? "";
    };
    api.registerRule({ id: "lanekeeper:briefing", source: "lanekeeper", content: briefing });
  },

  hooks: {
    async beforeTool({ toolCall, input, snapshot }) {
      const call = { tool_name: toolCall.toolName, tool_input: Array.isArray(input) ? { input } : input };
      const key = JSON.stringify(call);
      const more = {
        tool_use_id: toolCall.toolCallId,
        model: toolCall.metadata?.toolSource?.modelId,
        agent_id: snapshot.parentAgentId ? snapshot.agentId : undefined,
      };
      const verdict = awaited?.key === key ? awaited.verdict : refusal({ ...session, ...call, ...more });
      let timer;
      const impatience = new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS, UNFINISHED)));
      const reason = await Promise.race([verdict, impatience]);
      clearTimeout(timer);
      awaited = reason === UNFINISHED ? { key, verdict } : undefined;
      if (reason) return { skip: true, reason };
    },
  },
};
