# The real Claude Code, Codex and Gemini CLI, which the tests run against a scripted model.
clients_dir="$SCRATCH/clients"
mkdir -p "$clients_dir/bin"
# Gemini CLI needs Node 20 or later.
if ! command -v npm >/dev/null || ! node -e 'process.exit(+(parseInt(process.versions.node) < 20))'; then
  micromamba create -y -q -p "$clients_dir/node" -c conda-forge 'nodejs=20'
  export PATH="$clients_dir/node/bin:$PATH"
fi
if ! PATH="$PATH:/usr/sbin:/sbin" command -v ip >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends iproute2 >/dev/null
fi
npm install --loglevel=error --no-audit --no-fund --no-update-notifier \
  --ignore-scripts --prefix "$clients_dir" \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0

# Claude Code's install script would only link this program. Older npm also installs the one for
# musl, so it is named in full.
claude_package="@anthropic-ai/claude-code-$(node -p 'process.platform + "-" + process.arch')"
test -x "$clients_dir/node_modules/$claude_package/claude"
ln -s "$clients_dir"/node_modules/{"$claude_package/claude",.bin/codex,.bin/gemini} "$clients_dir/bin/"
export GREPLORE_TEST_CLIENTS="$clients_dir/bin"
