# SPDX-License-Identifier: GPL-2.0
"""Carries the command's streams and status. init/init.h has the frames."""

import contextlib
import fcntl
import os
import select
import signal
import socket
import struct
import termios
import threading
import tty
from collections.abc import Callable

HEADER = struct.Struct("<II")
FRAME_MAX = 32768
HELLO, STDOUT, STDERR, WANT_INPUT, EXIT = b"H12WX"
START, STDIN, UNREAD, WINDOW, GOODBYE = b"S0UTB"


def _write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            select.select([], [fd], [])


def _read_input() -> bytes:
    while True:
        try:
            return os.read(0, FRAME_MAX)
        except BlockingIOError:
            select.select([0], [], [])
        except OSError:
            return b""


class Channel:
    def __init__(self, connection: socket.socket, terminal: bool) -> None:
        self._connection = connection
        self._terminal = terminal
        self._sending = threading.RLock()
        self._input_wanted = threading.Semaphore(0)

    def _send(self, kind: int, data: bytes = b"") -> None:
        # If QEMU has gone, relay() sees that for itself.
        with self._sending, contextlib.suppress(OSError):
            self._connection.sendall(HEADER.pack(kind, len(data)) + data)

    def _receive(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data))):
                raise EOFError
            data += more
        return data

    def _feed_input(self) -> None:
        while self._input_wanted.acquire():
            data = _read_input()
            self._send(STDIN, data)
            if not data:
                return

    def _send_window(self, *_signal: object) -> None:
        self._send(WINDOW, fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))

    def _start_input(self, cleanup: contextlib.ExitStack) -> None:
        if self._terminal:
            cleanup.callback(termios.tcsetattr, 0, termios.TCSADRAIN,
                             termios.tcgetattr(0))
            tty.setraw(0, termios.TCSADRAIN)
            signal.signal(signal.SIGWINCH, self._send_window)
            self._send_window()
        else:
            # In the background, get end of file rather than be stopped.
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        threading.Thread(target=self._feed_input, daemon=True).start()

    def relay(self, booted: Callable[[], None]) -> int | None:
        """Returns the command's status, or None if the guest ends first."""
        with contextlib.ExitStack() as cleanup:
            while True:
                try:
                    kind, size = HEADER.unpack(self._receive(HEADER.size))
                    data = self._receive(size)
                except (EOFError, ConnectionError):
                    return None
                if kind == HELLO:
                    booted()
                    self._send(START)
                    self._start_input(cleanup)
                elif kind == WANT_INPUT:
                    self._input_wanted.release()
                elif kind == EXIT:
                    self._send(GOODBYE)
                    return data[0]
                else:
                    try:
                        _write_all(1 if kind == STDOUT else 2, data)
                    except BrokenPipeError:
                        self._send(UNREAD, bytes([kind]))
