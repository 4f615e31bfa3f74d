"""`exec:COMMAND`: a bot that is a process, and reads tables as lines of JSON."""

import collections
import contextlib
import io
import json
import math
import os
import queue
import shlex
import shutil
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Iterator

import msgspec
import numpy as np

from nopeek_env.bots.base import BaseBot
from nopeek_env.bots.clock import TICK, HangError
from nopeek_env.bots.conduct import BAD_OUTPUT, CRASH
from nopeek_env.core.engine.arrays import Ints
from nopeek_env.core.errors import InputError, quoted
from nopeek_env.core.rules import BaseRules
from nopeek_env.core.tables import BaseTable, BaseTables

VERSION = 1
STARTING_SECONDS = 30  # That a new process may work for before its clock starts.
_LONGEST_ANSWER, _MOST_ERRORS_A_CALL, _ERRORS_KEPT = 2**20, 2**24, 400  # Bytes.
_LEAVING_SECONDS = 1.0
_MOST_IDLE = 8

_Command = tuple[tuple[str, ...], str]  # Its words, and its working folder.
_running = threading.local()


class ProcessError(Exception):
    """Holds the kind of fault, and words that follow the bot's name."""


class ProcessBot(BaseBot[BaseTable, BaseTables]):
    """A program of its own, which is sent tables as lines of JSON.

    Its process starts when it is first asked, and again after a fault.
    """

    timeout = math.inf  # It keeps its own time, so that a hang's report has the standard error.
    used = 0.0, 0.0  # The process's CPU seconds, and the seconds that it was waited for.
    _process: "_Process | None" = None

    def __init__(self, command: str, folder: str | None, game: str, seed: int | None) -> None:
        try:
            words, folder = tuple(shlex.split(command)), folder or os.getcwd()
        except ValueError as error:
            raise InputError(f"cannot read the command {quoted(command)}: {error}") from None
        if not words:
            raise InputError("exec: needs a command, as in 'exec:node bot.js'")
        if not shutil.which(os.path.join(folder, words[0]) if os.sep in words[0] else words[0]):
            raise InputError(f"cannot run {quoted(words[0])}: there is no such executable file")
        self._command, self._made_for = (words, folder), game
        super().__init__(seed)

    def reseed(self, seed: int | None) -> None:
        self._seed = seed
        self._told: BaseRules | None = None

    def act_batch(self, tables: BaseTables) -> Ints:
        each_table, rows_by_rules = list(tables), collections.defaultdict(list)
        for row, table in enumerate(each_table):  # Training may mix table sizes.
            rows_by_rules[table.rules].append(row)
        actions = np.empty(len(tables), np.int64)
        for rules, rows in rows_by_rules.items():
            actions[rows] = self._ask(rules, [each_table[row].as_dict() for row in rows])
        return actions

    def _ask(self, rules: BaseRules, tables: list[dict[str, object]]) -> list[int]:
        process, messages = self._own_process(), list[dict[str, object]]([{"tables": tables}])
        if self._told != rules:
            setting = {"game": rules.game, "rules": rules.as_dict(), "seed": self._seed}
            messages.insert(0, {"version": VERSION, **setting})
        request = b"".join(msgspec.json.encode(each) + b"\n" for each in messages)
        started, self._told = time.perf_counter(), rules
        try:
            actions = _actions_in(process.ask(request, self.timeout), len(tables))
        except BaseException as error:
            process.close(patience=0)
            if isinstance(error, ProcessError | HangError) and (errors := process.errors()):
                error.args = *error.args[:-1], f"{error.args[-1]}. Its standard error: {errors}"
            raise
        seconds, waited = self.used
        self.used = seconds + process.new_cpu_seconds(), waited + time.perf_counter() - started
        return actions

    def _own_process(self) -> "_Process":
        if self._process is None or self._process.is_closed:
            kept: KeptProcesses | None = getattr(_running, "kept", None)
            self._process = kept.take(self._command) if kept else _Process(self._command)
            weakref.finalize(self, kept.take_back if kept else _Process.close, self._process)
            self._told = None
        return self._process

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_process": None}


def _actions_in(line: bytes, count: int) -> list[int]:
    with contextlib.suppress(ValueError, RecursionError, msgspec.ValidationError):
        actions = msgspec.convert(json.loads(line), list[int])
        if len(actions) == count and all(0 <= each < 2**31 for each in actions):
            return actions
    said = quoted(line[:200].decode(errors="replace").strip())
    wanted = f"a JSON list of actions' numbers, one for each table ({count})"
    raise ProcessError(BAD_OUTPUT, f"answered {said}, and not {wanted}")


class KeptProcesses:
    """A run's. A bot is made anew for each block, and takes over the last one's process."""

    def __init__(self) -> None:
        self._started: list[_Process] = []
        self._idle: list[_Process] = []

    @contextlib.contextmanager
    def lending(self) -> Iterator[None]:
        outer, _running.kept = getattr(_running, "kept", None), self
        try:
            yield
        finally:
            _running.kept = outer

    def take(self, command: _Command) -> "_Process":
        for process in self._idle.copy():
            if process.command == command and not process.is_closed:
                self._idle.remove(process)
                return process
        while len(self._idle) > _MOST_IDLE:
            self._idle.pop().close()  # The latest, as bots come round in turn.
        self._started = [*(each for each in self._started if not each.is_closed), _Process(command)]
        return self._started[-1]

    def take_back(self, process: "_Process") -> None:
        if not process.is_closed:
            self._idle.append(process)

    def close(self) -> None:
        for process in self._started:
            process.close()


class _Process:
    """A thread serves each pipe, so that a process that floods one or ignores it blocks nothing."""

    def __init__(self, command: _Command) -> None:
        import psutil

        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                command[0], 0, None, pipe, pipe, pipe, cwd=command[1], start_new_session=True
            )
        except OSError as error:
            raise ProcessError(CRASH, f"could not be started: {error.strerror}") from None
        self.command, self.is_closed = command, False
        self._family, self._family_due = [psutil.Process(self._child.pid)], 0.0
        self._cpu_seconds, self._starting = 0.0, float(STARTING_SECONDS)
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()  # None is a flood.
        self._errors, self._error_bytes = b"", 0
        self._error_reader = threading.Thread(target=self._read_errors, daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._read_lines, daemon=True).start()

    def ask(self, request: bytes, timeout: float) -> bytes:
        """The line that it answers. Counting polls spares a run that was merely suspended."""
        if not self._lines.empty():
            said = quoted(self._next_line()[:200].decode(errors="replace").strip())
            raise ProcessError(BAD_OUTPUT, f"wrote {said}, when nothing was asked")
        threading.Thread(target=self._write, args=[request], daemon=True).start()
        waited, self._error_bytes = 0.0, 0
        while waited <= timeout:
            with contextlib.suppress(queue.Empty):
                line, self._starting = self._next_line(), 0
                return line
            if self._child.poll() is not None:  # A child of its own may hold its output open.
                self.close()
            elif self._starting > 0 and self.new_cpu_seconds():
                self._starting -= TICK
                continue
            waited += TICK
        raise HangError(f"timed out after {timeout:g} s")

    def new_cpu_seconds(self) -> float:
        """Since the last call, with those of its descendants."""
        import psutil

        before, self._cpu_seconds = self._cpu_seconds, 0.0
        if self._starting > 0 or time.monotonic() > self._family_due:  # Looking is slow.
            self._find_family()
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                self._cpu_seconds += sum(member.cpu_times()[:4])
        self._cpu_seconds = max(self._cpu_seconds, before)
        return self._cpu_seconds - before

    def errors(self) -> str:
        """The end of its standard error, once it is closed."""
        self._error_reader.join(_LEAVING_SECONDS)
        return " ".join(self._errors.decode(errors="replace").split())

    def close(self, patience: float = _LEAVING_SECONDS) -> None:
        """The end of its input asks it to leave. Then whatever is left of it is killed."""
        import psutil

        if self.is_closed:
            return
        self.is_closed = True
        self._find_family()
        assert self._child.stdin
        self._child.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(patience)
        with contextlib.suppress(AttributeError, OSError):  # Windows has no groups.
            os.killpg(self._child.pid, signal.SIGKILL)
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                member.kill()
        self._child.wait()

    def _next_line(self) -> bytes:
        line = self._lines.get(timeout=TICK)
        if line is None:
            raise ProcessError(BAD_OUTPUT, "wrote a flood of output")
        if not line:
            self.close()
            raise ProcessError(CRASH, f"ended its process, with status {self._child.returncode}")
        return line

    def _find_family(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            self._family[1:] = self._family[0].children(recursive=True)
        self._family_due = time.monotonic() + 0.25

    def _write(self, request: bytes) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError, ValueError):  # Its end shows in its output.
            while request:
                request = request[self._child.stdin.write(request) :]

    def _read_lines(self) -> None:
        assert isinstance(self._child.stdout, io.RawIOBase)
        with io.BufferedReader(self._child.stdout) as lines:
            while self._lines.qsize() < 2:
                line = lines.readline(_LONGEST_ANSWER)
                self._lines.put(line if len(line) < _LONGEST_ANSWER else None)

    def _read_errors(self) -> None:
        assert self._child.stderr
        with self._child.stderr as errors:
            while chunk := errors.read(2**16):
                self._errors = (self._errors + chunk)[-_ERRORS_KEPT:]
                self._error_bytes += len(chunk)
                if self._error_bytes > _MOST_ERRORS_A_CALL:
                    return self._lines.put(None)
