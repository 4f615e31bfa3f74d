"""A small network in NumPy, so that fitting a best response needs no training extra."""

import itertools
from collections.abc import Sequence

import numpy as np

from nopeek_env.core.arrays import Float32s

_MOMENTUM, _SQUARED_MOMENTUM = 0.9, 0.99


class Network:
    """Rectified linear layers, trained by Adam. It starts by giving 0 for every input."""

    def __init__(self, sizes: Sequence[int], generator: np.random.Generator) -> None:
        self._weights = [
            generator.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
            for inputs, outputs in itertools.pairwise(sizes)
        ]
        self._weights[-1][:] = 0
        self._biases = [np.zeros(outputs, np.float32) for outputs in sizes[1:]]
        self._moments = [
            (np.zeros_like(each), np.zeros_like(each)) for each in self._weights + self._biases
        ]
        self._steps = 0

    def activations(self, inputs: Float32s) -> list[Float32s]:
        """Each layer's values, from the inputs to the outputs."""
        layers = [inputs]
        for weights, biases in zip(self._weights, self._biases, strict=True):
            values = layers[-1] @ weights
            values += biases
            layers.append(values if weights is self._weights[-1] else np.maximum(values, 0))
        return layers

    def __call__(self, inputs: Float32s) -> Float32s:
        return self.activations(inputs)[-1]

    def learn(self, activations: list[Float32s], slopes: Float32s, rate: float) -> None:
        """Step down a loss, given its slope at each of the outputs in `activations`."""
        for_weights, for_biases = list[Float32s](), list[Float32s]()
        for weights, inputs in zip(self._weights[::-1], activations[-2::-1], strict=True):
            for_weights.insert(0, inputs.T @ slopes)
            for_biases.insert(0, slopes.sum(axis=0))
            if weights is not self._weights[0]:
                slopes = (slopes @ weights.T) * (inputs > 0)
        self._steps += 1
        rate *= (1 - _SQUARED_MOMENTUM**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        for values, slope, (mean, square) in zip(
            self._weights + self._biases, for_weights + for_biases, self._moments, strict=True
        ):
            slope += np.float32(1e-12)  # Keeps idle moments from decaying into slow denormals.
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SQUARED_MOMENTUM) * (slope * slope - square)
            values -= rate * mean / (np.sqrt(square) + 1e-6)
