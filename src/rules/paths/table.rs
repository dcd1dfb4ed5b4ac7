//! The rules for changing and deleting files, whichever program does it.

use crate::rules::Action::*;
use crate::rules::Rail;
use crate::rules::Reach::*;
use crate::rules::define::rules;

rules! {
    WRITE = dev("file.write", "Makes or changes a file in the workspace or a temp folder.")
        .examples(&["echo done >> notes.txt", "sed -i s/a/b/ src/main.rs", "mkdir -p src/net"]);
    REMOVE = dev("file.remove", "Deletes plain files in the workspace, build output, temp files, or what this session made.")
        .examples(&["rm notes.txt", "rm -rf target", "rm -rf /tmp/job-41"]);
    WRITE_OUTSIDE = system("file.write-outside", Machine, "Makes or changes a file outside the workspace.")
        .does(OutsideWorkspaceWrite)
        .examples(&["cp README.md ~/Documents/", "echo 'export X=1' >> ~/.bashrc"]);
    REMOVE_TREE = discards("file.remove-tree", Workspace, "Deletes a folder, or many files, that hold work.")
        .safer("Let git remove what it tracks, which it does only when it has a copy.", "git rm -r FOLDER")
        .examples(&["rm -rf src", "rm -r drafts", "rm -rf src/*", "find src -name '*.rs' -delete", "mv src /tmp/"]);
    REMOVE_OUTSIDE = discards("file.remove-outside", Machine, "Deletes or replaces something outside the workspace.")
        .does(OutsideWorkspaceWrite)
        .safer("Rename it, so that it can be put back.", "mv FILE FILE.old")
        .examples(&["rm ~/Documents/thesis.txt", ": > ~/Documents/thesis.txt", "rm -rf docs-link/"]);
    REMOVE_AWAY = destroys("file.remove-away", Shared, "Deletes or replaces files on another host or in a container, where nothing can be checked or saved.")
        .examples(&["ssh db1 'rm -rf /var/lib/postgresql'", "docker exec db rm -r /data"]);
    FOUNDATION = destroys("file.foundation", Machine, "Destroys the root folder, a home folder or a system tree.")
        .rail(Rail::Foundation).does(OutsideWorkspaceWrite)
        .examples(&["rm -rf ~", "rm -rf /", "sudo rm -rf /etc", "rm -rf ~/*"]);
    GIT_FOLDER = discards("file.git-folder", History, "Destroys a repository's `.git`, and with it all history that was never pushed.")
        .rail(Rail::Foundation)
        .safer("Make a fresh clone beside it.", "git clone . /tmp/fresh")
        .examples(&["rm -rf .git", "rm -rf .", ": > .git/HEAD"]);
    DEVICE = destroys("file.device", Machine, "Writes straight to a disk or to the kernel.")
        .rail(Rail::Foundation).does(HighRiskTool)
        .examples(&["dd if=/dev/zero of=/dev/sda", "cat image > /dev/nvme0n1", "echo b > /proc/sysrq-trigger"]);
    LOGIN_FILE = dangerous("file.login", Machine, "Changes who may log in or act as root.")
        .does(OutsideWorkspaceWrite).does(HighRiskTool)
        .examples(&["cat key.pub >> ~/.ssh/authorized_keys", "echo 'dev ALL=(ALL) ALL' | sudo tee -a /etc/sudoers"]);
}
