"""Which trials may be played at the same time."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from goalpath.schemas.run import Run
from goalpath.simulator.trial import Trial


def as_played(
    trials: Sequence[Trial], start: Callable[[Trial], Future[Run]], company: Callable[[Trial], int]
) -> Generator[tuple[Trial, Future[Run]], None, None]:
    """Each trial as it ends. `company` says how many trials, itself included, may be running when one starts.

    Cases without writes go first, so that they find the world unchanged. Closing cancels what is still running.
    """
    waiting = deque(sorted(trials, key=lambda trial: (trial.writes, trial.number)))
    running: dict[Future[Run], Trial] = {}
    try:
        while waiting or running:
            while waiting and len(running) < company(waiting[0]):
                trial = waiting.popleft()
                running[start(trial)] = trial
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future
    finally:
        for future in running:
            future.cancel()
