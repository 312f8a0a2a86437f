"""Time every public function and command, cold and warm, at three sizes: ``python -m benchmarks.breadth``."""
