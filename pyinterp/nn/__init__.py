"""Layers that learn to upsample, and what it takes to train them.

Examples
--------
>>> import numpy as np
>>> from pyinterp import Tape, nn
>>> model = nn.Sequential(nn.ConvTranspose1d(1, 4, 2, stride=2), np.tanh)
>>> optimizer = nn.Adam(model.parameters())
>>> with Tape() as tape:
...     loss = np.mean(model(np.ones((1, 1, 8), np.float32)) ** 2)
>>> optimizer.step(tape.gradient(loss, optimizer.parameters))
"""

from ..autograd import Parameter
from . import init
from ._conv_transpose import ConvTranspose1d, ConvTranspose2d, ConvTranspose3d
from ._module import Module
from ._optimizers import SGD, Adam
from ._sequential import Sequential
from ._upsample import Upsample

__all__ = [
    "SGD",
    "Adam",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "ConvTranspose3d",
    "Module",
    "Parameter",
    "Sequential",
    "Upsample",
    "init",
]
