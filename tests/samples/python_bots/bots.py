"""The bot of the runs and ladders beside this file. Any edit here makes it another bot."""

from pathlib import Path

import numpy as np

from nopeek_env import Action, BatchBot


class Net(BatchBot):
    """Calls while the pot is smaller than the number in its model file."""

    def __init__(self, model):
        super().__init__()
        self.limit = int(Path(model).read_text())

    def act_batch(self, tables):
        answer = np.where(tables.pot < self.limit, Action.CALL, Action.FOLD)
        return np.where(tables.to_call > 0, answer, Action.CHECK)
