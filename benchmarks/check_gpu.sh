#!/usr/bin/env bash
# On a machine with a GPU: test every kernel, run it under compute-sanitizer, benchmark and profile.
#   benchmarks/check_gpu.sh [tests] [sanitize] [benchmark] [profile]      (these by default)
#   benchmarks/check_gpu.sh pipeline
#   CORPUS=20ng.jsonl.gz benchmarks/check_gpu.sh chains
# Logs go to $OUT, or to a new temporary folder.
set -uo pipefail
cd "$(dirname "$0")/.."
export PYTHONUNBUFFERED=1 PYTHONPATH=".${PYTHONPATH:+:$PYTHONPATH}"
logs=${OUT:-$(mktemp -d)}
# Only these files, so that the other tests' libraries need not be installed.
mapfile -t files < <(grep -rlE --include 'test_*.py' 'GPU|mark\.gpu|def test.*\b(backend|kernels)\b|sanitize' tests)
on_gpu=(python -m pytest -q --tb=short -p no:cacheprovider "${files[@]}" -m gpu)

tests() { "${on_gpu[@]}"; }

sanitize() {
    local tool job jobs=() status=0
    for tool in memcheck racecheck initcheck synccheck; do
        # CuPy's memory pool would hide a stray access inside its larger blocks.
        GPU_TOPICS_TEST_NO_POOL=1 compute-sanitizer --tool "$tool" --error-exitcode 1 \
            --print-limit 5 "${on_gpu[@]}" -m "gpu and sanitize" 2>&1 | tail -n 30 | sed "s/^/$tool: /" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || status=1; done
    return $status
}

benchmark() {
    python -m benchmarks cpu-vs-gpu -k 100 &&
        python -m benchmarks cpu-vs-gpu -k 20 -k 256 -k 1024 -k 4096 --device cuda
}

chains() { python -m benchmarks chains "${CORPUS:?Set CORPUS to a file of documents.}" --device cuda; }

pipeline() { python -m benchmarks scale pipeline --device cuda; }

profile() {
    ncu --clock-control none --kernel-name regex:^sample_ --launch-skip 30 --launch-count 1 --set full \
        python -m benchmarks cpu-vs-gpu --device cuda >"$logs/profile.txt" &&
        grep -E 'Duration|Throughput|Hit Rate|Executed Ins|Issue Slots|Occupancy  |Registers Per' \
            "$logs/profile.txt"
}

python -c 'from gpu_topics.backend import select_backend as s; print(s("cuda").description)' || exit
failed=0
[ $# -gt 0 ] || set -- tests sanitize benchmark profile
for stage; do
    echo "== $stage ($SECONDS s)"
    "$stage" 2>&1 | tee -a "$logs/check.log" || failed=1
done
echo "== done ($SECONDS s); logs are in $logs"
exit $failed
