"""An executor that stands in for other processes."""

import pickle
from concurrent.futures import Executor, Future


class Elsewhere(Executor):
    """Runs each unit through a pickle, and is interrupted after some."""

    def __init__(self, limit=float("inf")):
        self.limit, self.units = limit, 0

    def submit(self, function, *arguments):
        if self.units == self.limit:
            raise KeyboardInterrupt
        self.units += 1
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        future = Future()
        future.set_result(function(*arguments))
        return future
