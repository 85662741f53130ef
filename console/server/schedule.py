"""Sends the periodic tasks."""

from celery.beat import Scheduler


class Schedule(Scheduler):
    """In memory. Celery's default keeps a file in the working folder, and dies where it cannot."""

    def adjust(self, n: float, drift: float = 0.0) -> float:
        """Celery would wake 10 ms before each task is due, and spin until it is."""
        return n
