// lanekeeper's extension for Pi: it shows each tool call to `lanekeeper hook`, and blocks what that refuses.
// `lanekeeper init` writes this file and `lanekeeper uninstall` removes it, so edits to it are lost.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const LANEKEEPER = "lanekeeper";
const TIMEOUT_MS = 600_000;

function send(event, payload) {
  return new Promise((resolve) => {
    const child = execFile(LANEKEEPER, ["hook", "pi"], { timeout: TIMEOUT_MS }, (error, stdout) => {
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

const about = (context) => ({
  session_id: context.sessionManager.getSessionId(),
  cwd: context.cwd,
  model: context.model?.id,
});

// Pi takes a `file:` address for a path, and older versions drop a leading `@`. Both readings are judged.
function withPlainPath(input) {
  const path = typeof input?.path === "string" ? input.path.replace(/^@/, "") : undefined;
  return path ? { ...input, file_path: path.startsWith("file://") ? fileURLToPath(path) : path } : input;
}

export default function (pi) {
  const briefings = new Map();

  pi.on("before_agent_start", async ({ systemPrompt }, context) => {
    const session = about(context);
    if (!briefings.has(session.session_id)) briefings.set(session.session_id, send("SessionStart", session));
    const text = (await briefings.get(session.session_id)).answer?.hookSpecificOutput?.additionalContext;
    if (text && !systemPrompt.includes(text)) return { systemPrompt: `${systemPrompt}\n\n${text}` };
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    const isOwn = ["read", "write", "edit", "grep"].includes(toolName);
    const call = { tool_name: toolName, tool_use_id: toolCallId, tool_input: isOwn ? withPlainPath(input) : input };
    const reason = await refusal({ ...about(context), ...call });
    if (reason) return { block: true, reason };
  });
}
