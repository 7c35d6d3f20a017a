"""The command, with a sweep that outlasts the time which Open MPI leaves after a signal."""

import time
from pathlib import Path

from gpu_topics.cli import main
from gpu_topics.models.lda.sampler import LdaSampler

SLOW = 2
MARK = "in-the-slow-sweep"
sample_round = LdaSampler.sample_round


def slowly(self, sweep, *rest):
    if sweep == SLOW and self.comm.leads:
        Path(MARK).touch()
        time.sleep(2.5)
    sample_round(self, sweep, *rest)


if __name__ == "__main__":
    LdaSampler.sample_round = slowly
    main()
