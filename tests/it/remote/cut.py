"""Runs a host's command, and cuts the connection once it has passed on so many calls. The last one's reply is lost."""

import json
import os
import subprocess
import sys
import threading

limit, mark = int(sys.argv[1]), sys.argv[2]
host = subprocess.Popen(sys.argv[3:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
is_cut = threading.Event()


def pass_replies():
    while (data := host.stdout.read1()) and not is_cut.is_set():
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


threading.Thread(target=pass_replies, daemon=True).start()
calls = 0
while not is_cut.is_set() and (line := sys.stdin.buffer.readline()):
    message, length = json.loads(line)
    calls += "Call" in message
    if calls == limit:
        is_cut.set()
        open(mark, "w").close()
    host.stdin.write(line + sys.stdin.buffer.read(length))
    host.stdin.flush()
os._exit(255)
