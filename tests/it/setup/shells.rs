//! The shims stay first on `PATH`, whatever a shell's start-up files do.

use crate::sandbox::Sandbox;

const RESET: &str = "export PATH=/usr/bin:/bin; export FROM=\"$FROM ";

fn shim(sandbox: &Sandbox) -> String {
    sandbox.state().join("shims/git").display().to_string()
}

fn last_line(output: crate::sandbox::Output) -> String {
    output.ok().text().lines().last().unwrap_or_default().to_owned()
}

#[test]
fn login_bash_and_sh_keep_the_shims_and_read_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.write("../.profile", format!("{RESET}profile\"\n")).write("../env.sh", format!("{RESET}env\"\n"));
    let ask = "'echo $(command -v git) $FROM'";
    for shell in
        ["bash -lc", "/bin/bash -lc", "/bin/bash -c -l", "bash -ilc", "sh -lc", "/bin/bash -eu -o pipefail -lc"]
    {
        let sandbox = sandbox.with_var("FROM", "");
        assert_eq!(last_line(sandbox.agent(&[], &format!("{shell} {ask}"))), shim(&sandbox) + " profile", "{shell}");
    }
    let nested = format!("lanekeeper run -- /bin/bash -lc {ask}");
    let seen = last_line(sandbox.with_var("BASH_ENV", "$HOME/env.sh").agent(&[], &nested));
    assert!(seen.starts_with(&shim(&sandbox)) && seen.ends_with("profile env"), "{seen}");
}

#[test]
fn a_plain_bash_is_as_it_was() {
    let sandbox = Sandbox::new();
    let script = "/bin/bash -xuc 'echo $?'; PATH=/nowhere /bin/bash -c 'echo $PATH'";
    let (inside, outside) = (sandbox.agent(&[], script), sandbox.sh(script));
    assert_eq!((inside.stdout, inside.stderr), (outside.stdout, outside.stderr));
}

#[test]
fn zsh_keeps_the_shims_and_reads_the_users_files() {
    let Some(sandbox) = Sandbox::new().with_program("zsh") else { return };
    sandbox
        .write("../.zshenv", format!("{RESET}env\"; ZDOTDIR=~/z\n"))
        .write("../z/.zshenv", format!("{RESET}env\"\n"));
    for file in ["profile", "shrc", "login"] {
        sandbox.write(format!("../z/.z{file}"), format!("{RESET}{file}\"\n"));
    }
    let zsh = sandbox.sh("command -v zsh").text();
    for (flags, files) in
        [("-c", "env"), ("-lc", "env profile login"), ("-ilc", "env profile shrc login"), ("-ic", "env shrc")]
    {
        let seen = last_line(sandbox.agent(&[], &format!("{zsh} {flags} 'echo $(command -v git)$FROM'")));
        assert_eq!(seen, format!("{} {files}", shim(&sandbox)));
    }
    assert_eq!(last_line(sandbox.agent(&[], &format!("{zsh} -lc \"{zsh} -lc 'command -v git'\""))), shim(&sandbox));
    assert!(last_line(sandbox.agent(&[], &format!("{zsh} -ic 'echo $ZDOTDIR'"))).ends_with("/home/z"));
}

#[test]
fn shell_init_puts_the_shims_first_once() {
    let eval = |shell| format!("eval \"$(lanekeeper shell-init {shell})\"");
    for (shell, line) in
        [("bash", eval("bash")), ("zsh", eval("zsh")), ("fish", "lanekeeper shell-init fish | source".into())]
    {
        let Some(sandbox) = Sandbox::new().with_program(shell) else { continue };
        let state = sandbox.root.join("it's $odd [x]");
        let script = format!("{line}; export PATH=\"/other:$PATH\"; {line}; printenv PATH");
        let mut command = sandbox.with_var("LANEKEEPER_HOME", &state).command(shell);
        let path = crate::sandbox::Output::of(command.args(["-c", &script])).ok().text();
        assert_eq!(path, format!("{}/shims:/other:{}", state.display(), sandbox.sh("echo $PATH").text()), "{shell}");
        assert!(state.join("shims/git").exists());
    }
}

#[test]
fn a_new_shell_leaves_a_running_sessions_shims_alone() {
    let sandbox = Sandbox::new();
    sandbox
        .script("../tools/kubectl", "true")
        .script("../tools/just", "true")
        .user_config("[shims]\nadd = [\"just\"]\n");
    let mut session = sandbox.with_path("../tools").session(&[]);
    session.sh("true").ok();
    sandbox.lk(&["shell-init", "bash"]).ok();
    assert!(session.sh("command -v just").text().ends_with("/shims/just"));
    drop(session);
    sandbox.lk(&["shell-init", "bash"]).ok();
    assert!(!sandbox.state().join("shims/just").exists());
}

#[test]
fn each_new_shell_puts_the_shims_ahead_of_a_version_manager() {
    let sandbox = Sandbox::new();
    sandbox.stub("npm", "echo system").script("../manager/npm", "echo chosen \"$@\"");
    sandbox.write("../.bashrc", "PATH=~/manager:$PATH\n").write("../job", "npm $JOB\n");
    for shell in ["sh -c '. ~/job'", "sh ~/job", "bash ~/job", "/bin/bash -c '. ~/job'", "bash -ic '. ~/job'"] {
        let run = |job| sandbox.agent(&[], &format!("PATH=~/manager:$PATH; JOB={job} {shell}"));
        assert_eq!(last_line(run("--version")), "chosen --version", "{shell}");
        assert!(!run("publish").exits(126).stdout.contains("chosen"), "{shell}");
    }
}
