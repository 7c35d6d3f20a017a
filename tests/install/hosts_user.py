"""What test_hosts.py runs in a process of its own. It prints what it found as JSON."""

import hashlib
import json
import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import gpu_topics as gt

MODELS = ["lda", "window", "phrase-lda", "phrase-groups"]
TABLES = ["stories.csv", "stories.jsonl", "stories.parquet"]
NEW_TEXT = ["The whale and the tide. The oven and the flour.", "violin, chord and drum"] * 300


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def fitted(kind, table=TABLES[0]):
    corpus = gt.Corpus.read(table, text="body", threads=2)
    options = {} if kind == "phrase-groups" else {"sweeps": 40}
    return gt.fit(corpus, 6, kind, device="cpu", threads=2, **options)


def all_at_once(function, arguments):
    barrier = Barrier(len(arguments))

    def call(argument):
        barrier.wait()
        return function(argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


def study(models):
    """Reads, fits, saves and applies, so that it uses every pool of threads."""
    path = Path(f"{os.getpid()}.topics")
    fitted("lda").save(path)
    return {
        "read": [digest(fitted("lda", table).topic_word) for table in TABLES],
        "fits": [digest(fitted(kind).topic_word) for kind in MODELS],
        "transforms": [digest(model.transform(NEW_TEXT)) for model in models],
        "saved": digest(gt.load(path, device="cpu").transform(NEW_TEXT)),
    }


def in_forked_child(function, *arguments):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(function(*arguments)), daemon=True)
    child.start()
    theirs.close()
    return ours.recv() if ours.poll(120) else "the child hangs"


def machine_code_for(triple):
    """The bytes of code for another architecture, from each twin compiled in this process."""
    import llvmlite.binding as llvm

    from gpu_topics.backend.cpu.compiler import compiled_twin
    from gpu_topics.backend.signatures import all_signatures

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine()
    except RuntimeError:
        return None
    sizes = {}
    for kernel in all_signatures():
        [source] = compiled_twin(kernel, 16).inspect_llvm().values()
        # LLVM has already rewritten Numba's reference counting for x86; leave that as a call.
        module = llvm.parse_assembly(source.replace("@llvm.x86.atomic.sub", "@release"))
        module.triple, module.data_layout = triple, str(machine.target_data)
        sizes[kernel] = len(machine.emit_object(module))
    return sizes


def main():
    sys.setswitchinterval(1e-4)
    found = {"user": os.getuid(), "package": gt.__file__}
    found["writable"] = os.access(Path(gt.__file__).parent, os.W_OK)

    # Nothing has been imported or compiled when these start.
    models = all_at_once(fitted, MODELS * 2)
    found["threads"] = {
        "fits": [digest(model.topic_word) for model in models],
        "transforms": all_at_once(
            lambda m: digest(m.transform(NEW_TEXT)), models[: len(MODELS)] * 3
        ),
    }
    models = models[len(MODELS) :]
    found["alone"] = study(models)
    found["child"] = in_forked_child(study, models)
    found["words"] = [model.topics(8)["words"].tolist() for model in models]
    found["aarch64"] = machine_code_for("aarch64-unknown-linux-gnu")
    print(json.dumps(found))


if __name__ == "__main__":
    main()
