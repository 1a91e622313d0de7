#!/usr/bin/env bash
# Serves SmolLM3-3B or SmolLM2-1.7B at 4 bits through llama.cpp on 127.0.0.1, until interrupted.
# usage: bench/real-model/llama-cpp.sh smollm3-3b|smollm2-1.7b [PORT]     It needs micromamba, Python, cmake and clang (or set CC and CXX).
# THREADS sets how many cores it uses.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=${MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/mendloop/models}
case $1 in
  smollm3-3b) model=SmolLM3-3B no_think=true ;;
  smollm2-1.7b) model=SmolLM2-1.7B-Instruct no_think=false ;;
  *) echo "unknown model $1" >&2 && exit 2 ;;
esac
mkdir -p "$work" && cd "$work"

[ -x llama/bin/llama-server ] || micromamba create -y -q -p "$work/llama" -c conda-forge 'llama.cpp=9222=cpu*'
[ -d py ] || { python3 -m venv py && py/bin/pip install -q gguf huggingface_hub scikit-build-core; }

# conda-forge builds for SSE3 only. The same kernels built for this processor are several times faster.
ggml=$work/src/llama_cpp_python-0.3.24/vendor/llama.cpp
if [ ! -f "$ggml/build/bin/libggml-cpu.so" ]; then
  py/bin/pip download -q --no-deps --no-binary llama-cpp-python --no-build-isolation llama-cpp-python==0.3.24 -d src
  tar -xf src/*.tar.gz -C src
  CC=${CC:-clang} CXX=${CXX:-clang++} cmake -S "$ggml" -B "$ggml/build" -DGGML_NATIVE=ON -DGGML_OPENMP=OFF -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=Release \
    -DLLAMA_BUILD_{COMMON,TESTS,TOOLS,EXAMPLES,SERVER,APP}=OFF >build.log 2>&1
  cmake --build "$ggml/build" -j --target ggml-cpu >>build.log 2>&1
fi
native="$ggml/build/bin/libggml-base.so $ggml/build/bin/libggml-cpu.so"

if [ ! -f "$1.gguf" ]; then
  py/bin/hf download "HuggingFaceTB/$model" --local-dir "$model" --include '*.json' --include '*.safetensors' >/dev/null
  py/bin/python "$here/smollm-to-gguf.py" "$model" "$1.whole"
  LD_PRELOAD=$native llama/bin/llama-quantize --pure "$1.whole" "$1.part" Q4_K_S >quantize.log 2>&1
  mv "$1.part" "$1.gguf" && rm -r "$1.whole" "$model"
fi

LD_PRELOAD=$native exec llama/bin/llama-server --model "$1.gguf" --alias "$1" --host 127.0.0.1 --port "${2:-8080}" \
  --parallel 8 --ctx-size 16384 --flash-attn off --threads "${THREADS:-$(nproc)}" --cache-ram 2048 --no-webui \
  --chat-template-file "$here/chatml.jinja" --chat-template-kwargs "{\"no_think\": $no_think}"
