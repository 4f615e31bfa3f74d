"""The bots of the stored run beside this file. Any edit here makes that run another one."""

import numpy as np

from nopeek_env import Action, BatchBot


class Coin(BatchBot):
    def act_batch(self, tables):
        legal = tables.action_mask
        return (self.generator.random(legal.shape) + legal).argmax(axis=1)


class Calls(BatchBot):
    def act_batch(self, tables):
        return np.where(tables.to_call > 0, Action.CALL, Action.CHECK)
