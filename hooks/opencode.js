// lanekeeper's plug-in for OpenCode: it shows each tool call to `lanekeeper hook opencode`, and throws its refusals.
// `lanekeeper init` writes this file and `lanekeeper uninstall` removes it, so edits to it are lost.
import { execFile } from "node:child_process";

const LANEKEEPER = "lanekeeper";
const TIMEOUT_MS = 600_000;

// Resolves only on a clean exit with no answer, so a missing, killed or slow lanekeeper stops the call too.
function guard(payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(LANEKEEPER, ["hook", "opencode"], { timeout: TIMEOUT_MS }, (error, stdout) => {
      if (!error && !stdout) return resolve();
      let reason = `lanekeeper gave no verdict (${error?.message ?? stdout}); run \`lanekeeper doctor\``;
      try {
        reason = JSON.parse(stdout).reason ?? reason;
      } catch {}
      reject(new Error(reason));
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: "tool.execute.before", ...payload }));
  });
}

export default {
  id: "lanekeeper",

  // OpenCode 1
  server: async ({ directory }) => ({
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) =>
      guard({ tool, sessionID, callID, args, cwd: directory }),
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID;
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
