//! The OpenCode plug-in, loaded by Node and called as each version of OpenCode documents.

use super::*;
use crate::outside::provide_node;

const HOST: &str = r#"
import plugin from "./plugin.mjs";
const directory = process.cwd();
const one = (await plugin.server({ directory }))["tool.execute.before"];
let two;
await plugin.setup({ location: { directory }, tool: { hook: async (_, callback) => (two = callback) } });
const say = (call) => call.then(() => "ran", (error) => error.message.split("\n")[0]).then(console.log);
for (const command of ["ls", "rm -rf src"]) {
  await say(one({ tool: "bash", sessionID: "s", callID: "1" }, { args: { command } }));
  await say(two({ tool: "shell", sessionID: "s", id: "2", input: { command } }));
}
"#;

#[test]
fn the_plug_in_throws_a_denial_and_also_throws_when_lanekeeper_is_gone() {
    let sandbox = Sandbox::new();
    if !provide_node(&sandbox) {
        return;
    }
    sandbox.lk(&["init", "--agent", "opencode"]).ok();
    let plugin = sandbox.read(".opencode/plugins/lanekeeper.js");
    let answers = |plugin: &str| {
        sandbox.write("../plugin.mjs", plugin).write("../host.mjs", HOST).sh("node ../host.mjs").ok().text()
    };
    let stopped = "lanekeeper: stopped `rm -rf src`: tier 3 (dangerous)";
    assert_eq!(answers(&plugin), ["ran", "ran", stopped, stopped].join("\n"));
    assert_eq!(answers(&plugin.replace(&installed_binary(&sandbox), "/gone")).matches("gave no verdict").count(), 4);
}
