"""Things that run firmware, and the one protocol that they all speak."""

from vexsaber.targets.arguments import Argument, In, InOut, Out
from vexsaber.targets.emulator import Emulator
from vexsaber.targets.session import Call, Session
from vexsaber.targets.simulator import Simulator
from vexsaber.targets.target import Target
from vexsaber.targets.trace import Trace

__all__ = ["Argument", "Call", "Emulator", "In", "InOut", "Out", "Session", "Simulator", "Target", "Trace"]
