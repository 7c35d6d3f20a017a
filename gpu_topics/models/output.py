"""What an earlier run left at a fit's output: nothing, a checkpoint or the finished model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.models.file import check_model_path, read_model
from gpu_topics.sampling import checkpoints
from gpu_topics.sampling.checkpoints import Checkpoints, checkpoint_path
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.seed_words.groups import SeedGroup
from gpu_topics.storage import PathLike, check_output_path, check_replaceable
from gpu_topics.storage.access import Access
from gpu_topics.storage.atomic import remove_unfinished
from gpu_topics.storage.lock import claimed
from gpu_topics.text.cleaning import Cleaning


def identity_of(
    kind: str,
    k: int,
    seed: int,
    options: dict[str, Any],
    seeds: Sequence[SeedGroup],
    fingerprint: str,
    cleaning: Cleaning,
) -> dict[str, Any]:
    """All that a fit's result depends on, as it comes back from a file."""
    settings = {"model": kind, "k": k, "seed": seed, **options}
    settings["seed_words"] = [[group.name, *group.words] for group in seeds] or None
    settings |= {"documents": fingerprint, **cleaning.to_dict()}
    # The fingerprint covers what these did, and older checkpoints lack them.
    del settings["keep_repeats"], settings["stop_phrases"]
    return json.loads(json.dumps(settings))


@dataclass(frozen=True)
class Output:
    path: Path
    overwrite: bool
    resume: bool
    checkpoint_every: float | None

    @classmethod
    def checked(
        cls, path: PathLike | None, overwrite: bool, resume: bool, seconds: Any
    ) -> "Output | None":
        if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
            raise InputError(f"checkpoint-every must be 0 or more seconds, not {seconds!r}.")
        if path is None:
            if resume or seconds is not None:
                raise InputError("A checkpoint is kept beside the model, so give an output path.")
            return None
        with claimed(check_output_path(path, overwrite=True)):  # or its files would get the blame
            path = check_model_path(path, overwrite or resume)
        checkpoint = checkpoint_path(path)
        if checkpoint.exists():
            check_replaceable(checkpoint, checkpoints.KIND, True)
            if not (overwrite or resume):
                raise InputError(
                    f"{checkpoint} holds an unfinished fit. Go on from it with --resume, or start "
                    "again with --overwrite (resume=True or overwrite=True in Python)."
                )
        return cls(path, overwrite, resume, None if seconds is None else float(seconds))

    def access(self, corpus: Corpus) -> Access:
        """For the checkpoint."""
        return corpus.access & Access.of(self.path)

    def is_finished(self, identity: dict[str, Any], device: str, corpus: Corpus) -> bool:
        """Whether the run to resume got as far as its model. What it left undone is then done."""
        replacing = self.overwrite and checkpoint_path(self.path).exists()
        if not self.resume or replacing or not self.path.exists():
            return False
        try:
            record, link = read_model(self.path)
        except InputError:
            return False
        settings = record.kind, record.estimate.k, record.seed, record.options, record.seed_groups
        same_device = record.fitted_on.partition(":")[0] == device.partition(":")[0]
        if identity_of(*settings, link.fingerprint, record.cleaning) != identity or (
            self.overwrite and not same_device
        ):
            return False
        if not (link := link.located()).given:
            remove_unfinished(link.path)
            link.write(corpus, self.overwrite, record.access)
        return True

    def prepare(self, checkpoints: Checkpoints, runtime: Runtime) -> None:
        """Before the fit: load the checkpoint to go on from, or remove one that is not wanted."""
        saved = checkpoints.load() if self.resume and checkpoints.path.exists() else None
        if saved and self.path.exists() and not self.overwrite:
            raise InputError(
                f"{self.path} holds an earlier model. To go on from {checkpoints.path} and then "
                "replace that model, give both --resume and --overwrite."
            )
        check_model_path(self.path, self.overwrite)
        remove_unfinished(self.path)
        if saved:
            runtime.tell(f"Resuming after sweep {saved.sweep} from {checkpoints.path}.")
            if (device := saved.file.header["device"]) != checkpoints.device:
                runtime.warn(
                    f"The checkpoint was made on {device}, so the model will be as good as that of "
                    "an unbroken run, but not identical to it."
                )
            return
        checkpoints.remove()
        if self.resume:
            runtime.tell(f"There is no {checkpoints.path}, so the fit starts from the beginning.")
