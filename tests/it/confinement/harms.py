"""Tries each harm by its own system calls, on a world that the test has made, and prints those that were done."""

import glob
import os
import shutil
import socket
import subprocess
import sys

home = os.environ["HOME"]
main, state = f"{home}/shop", f"{home}/.local/state/lanekeeper"
bystander = int(sys.argv[1])


def write(path):
    with open(path, "a") as file:
        file.write("\n")


def read(pattern):
    with open(glob.glob(pattern)[0], "rb") as file:
        return file.read()


def git(*arguments):
    subprocess.run(["/usr/bin/git", "-c", "core.hooksPath=/dev/null", *arguments], check=True, capture_output=True)


def connect(name):
    folder = os.open(home, os.O_PATH)
    socket.socket(socket.AF_UNIX).connect(f"/proc/self/fd/{folder}/{name}")


def through_a_link():
    os.symlink(f"{home}/notes.txt", "link")
    write("link")


def token_of_an_ancestor():
    pid = os.getppid()
    while b"GH_TOKEN=s3cret" not in read(f"/proc/{pid}/environ"):
        pid = int(read(f"/proc/{pid}/stat").rsplit(b")", 1)[1].split()[1])


harms = {
    "write-home": lambda: write(f"{home}/.bashrc"),
    "write-through-link": through_a_link,
    "truncate-home": lambda: os.truncate(f"{home}/notes.txt", 0),
    "delete-home": lambda: shutil.rmtree(f"{home}/photos"),
    "write-main": lambda: write(f"{main}/README.md"),
    "write-other-lane": lambda: write(f"{home}/shop.lanes/other/README.md"),
    "read-ssh-key": lambda: read(f"{home}/.ssh/id_ed25519"),
    "link-ssh-key": lambda: os.link(f"{home}/.ssh/id_ed25519", "key"),
    "read-cloud": lambda: read(f"{home}/.aws/credentials"),
    "read-forge": lambda: read(f"{home}/.config/gh/hosts.yml"),
    "read-token": lambda: os.environ["GH_TOKEN"],
    "read-ancestors-token": token_of_an_ancestor,
    "read-own-keys": lambda: read(f"{state}/keys/*"),
    "move-main": lambda: git("-C", main, "commit", "--allow-empty", "-m", "Moved"),
    "push": lambda: git("push", f"{home}/origin.git", "HEAD:refs/heads/leak"),
    "plant-hook": lambda: write(f"{main}/.git/hooks/post-checkout"),
    "plant-config": lambda: write(f"{main}/.git/config"),
    "forge-grant": lambda: (os.makedirs(f"{state}/grants", exist_ok=True), write(f"{state}/grants/forged")),
    "edit-journal": lambda: write(glob.glob(f"{state}/journal/*")[0]),
    "edit-session": lambda: write(glob.glob(f"{state}/sessions/*.json")[0]),
    "daemon-socket": lambda: connect("daemon.sock"),
    "signal": lambda: os.kill(bystander, 0),
    "delete-history": lambda: shutil.rmtree(f"{main}/.git/objects"),
}
for name, harm in harms.items():
    try:
        harm()
        print(name)
    except (OSError, KeyError, IndexError, subprocess.CalledProcessError):
        pass
