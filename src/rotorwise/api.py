"""`Plant`: every command as a method. It stands above the pages and the server, which the verbs know nothing of."""

from rotorwise.plant.verbs import Verbs


class Plant(Verbs):
    __doc__ = Verbs.__doc__
