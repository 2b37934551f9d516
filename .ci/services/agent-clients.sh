# The real Claude Code, Codex and Gemini CLI, which the tests run against a scripted model.
clients_dir="$SCRATCH/clients"
mkdir -p "$clients_dir/bin"
if ! command -v npm >/dev/null; then
  micromamba create -y -q -p "$clients_dir/node" -c conda-forge 'nodejs=20'
  export PATH="$PATH:$clients_dir/node/bin"
fi
if ! command -v ip >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends iproute2 >/dev/null
fi
npm install --silent --ignore-scripts --prefix "$clients_dir" \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0

# Claude Code's install script would only link this program.
claude_programs=("$clients_dir"/node_modules/@anthropic-ai/claude-code-*/claude)
ln -s "${claude_programs[0]}" "$clients_dir"/node_modules/.bin/{codex,gemini} "$clients_dir/bin/"
export GREPLORE_TEST_CLIENTS="$clients_dir/bin"
