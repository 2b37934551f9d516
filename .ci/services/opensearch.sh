# One real OpenSearch node on loopback. It refuses to run as root, so root runs it as `nobody`.
opensearch_dir="$SCRATCH/opensearch"
opensearch_home="$opensearch_dir/env/libexec/opensearch"
mkdir -p "$opensearch_dir/node"
micromamba create -y -q -p "$opensearch_dir/env" --override-channels -c conda-forge opensearch=3.5.0
mkdir -p "$opensearch_home/plugins"
cp -r "$opensearch_home/config" "$opensearch_dir/node/config"
sed -i '/logs\/\|HeapDump/d' "$opensearch_dir/node/config/jvm.options"

opensearch=(env OPENSEARCH_JAVA_HOME="$opensearch_dir/env/lib/jvm"
  OPENSEARCH_JAVA_OPTS="-Xms1g -Xmx1g -XX:TieredStopAtLevel=1"
  OPENSEARCH_PATH_CONF="$opensearch_dir/node/config" OPENSEARCH_TMPDIR="$opensearch_dir/node")
if [ "$(id -u)" = 0 ]; then
  chmod a+x "$SCRATCH"
  chmod -R a+rX "$opensearch_dir"
  chown -R nobody "$opensearch_dir/node"
  opensearch+=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

read -r opensearch_port opensearch_transport_port < <(.venv/bin/python -c 'import socket
servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(server.getsockname()[1] for server in servers))')
(cd "$opensearch_dir/node" && exec "${opensearch[@]}" "$opensearch_home/bin/opensearch" \
  -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 \
  -Ehttp.port="$opensearch_port" -Etransport.port="$opensearch_transport_port" \
  -Epath.data="$opensearch_dir/node/data" -Epath.logs="$opensearch_dir/node/logs" \
  -Ecluster.routing.allocation.disk.threshold_enabled=false) \
  >"$opensearch_dir/log" 2>&1 </dev/null &
SERVICE_PIDS+=($!)

export GREPLORE_TEST_OPENSEARCH="opensearch://127.0.0.1:$opensearch_port"
curl -sf -o /dev/null --noproxy '*' --retry 400 --retry-delay 1 --retry-all-errors \
  "http://127.0.0.1:$opensearch_port/_cluster/health?wait_for_status=green&timeout=2s" ||
  { tail -50 "$opensearch_dir/log"; exit 1; }
