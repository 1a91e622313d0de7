#!/usr/bin/env bash
# Serves SmolLM2 chat models through Ollama on 127.0.0.1:11434, until interrupted.
# usage: bench/real-model/serve.sh [SIZE...]   sizes: 135M 360M 1.7B; each is served as smollm2-SIZE
set -euo pipefail
work=${MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/mendloop/models}
sizes=("${@:-360M}")
mkdir -p "$work"
[ -x "$work/env/bin/ollama" ] || micromamba create -y -q -p "$work/env" -c conda-forge 'ollama=*=cpu*'

export PATH=$work/env/bin:$PATH OLLAMA_HOST=127.0.0.1:11434 OLLAMA_MODELS=$work/store OLLAMA_NO_CLOUD=1
ollama serve >"$work/ollama.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
until ollama list >/dev/null 2>&1; do
  kill -0 $server
  sleep 0.2
done

for size in "${sizes[@]}"; do
  name=smollm2-${size,,}
  ollama show "$name" >/dev/null 2>&1 && continue
  mkdir -p "$work/$name"
  for file in config.json generation_config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json; do
    curl -fsSL -o "$work/$name/$file" "https://huggingface.co/HuggingFaceTB/SmolLM2-$size-Instruct/resolve/main/$file"
  done
  ollama create "$name" --quantize q8_0 -f <(echo "FROM $work/$name"; cat "$(dirname "$0")/Modelfile") 2>"$work/create.log"
  rm -r "${work:?}/$name"
done
echo "Serving ${sizes[*]} at http://$OLLAMA_HOST/v1"
wait $server
