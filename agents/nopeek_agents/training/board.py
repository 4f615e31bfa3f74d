"""TensorBoard's log, written a whole file at each checkpoint.

Its own writer fails on a thread, where a full disk cannot be reported, and would keep the steps
that a killed run has to play again.
"""

import io
import numbers
import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from nopeek_env.core.files import replacing, writing


class Board(KVWriter):
    """Keeps the numbers that SB3's logger is given."""

    def __init__(self) -> None:
        self._events: list[Any] = []

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        values = [
            Summary.Value(tag=key, simple_value=value)
            for key, value in key_values.items()
            if isinstance(value, numbers.Real) and "tensorboard" not in key_excluded[key]
        ]
        self._events.append(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def save(self, folder: Path, steps: int) -> None:
        records = RecordWriter(data := io.BytesIO())
        for event in (Event(wall_time=time.time(), file_version="brain.Event:2"), *self._events):
            records.write(event.SerializeToString())
        with writing(folder):
            folder.mkdir(exist_ok=True)
        with replacing(folder / f"events.out.tfevents.{int(time.time())}.{steps:013}") as file:
            file.write(data.getbuffer())
        self._events = []
