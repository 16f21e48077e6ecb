"""`othala repl` on a terminal, which Python's library can provide."""

import os
import pty
import select
import signal
import subprocess


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 1)


def test_ctrl_c_stops_an_evaluation_and_keeps_the_session(executable, tmp_path):
    terminal, device = pty.openpty()
    streams = {"stdin": device, "stdout": device, "stderr": device}
    repl = subprocess.Popen(
        [executable, "repl"], env={"HOME": tmp_path, "TERM": "xterm"}, **streams
    )

    def enter(line):
        read_until(terminal, b"> ")
        os.write(terminal, line + b"\n")

    try:
        enter(b"def kept = 6 * 7i32")
        enter(b"loop x = trace (kept + 1) while x != 0 do (x * 3) | 1")
        read_until(terminal, b"43i32")
        repl.send_signal(signal.SIGINT)
        read_until(terminal, b"the call was stopped")
        os.write(terminal, b"kept\n")
        read_until(terminal, b"42i32")
    finally:
        repl.kill()
        repl.wait()
    assert "def kept" in (tmp_path / ".othala_history").read_text()
