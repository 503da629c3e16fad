# Sourced by the other tools, from the top of the checkout: the Debian packages that each needs.

build_packages=(
    gcc g++ meson ninja-build pkg-config tzdata
    libcurl4-openssl-dev libglib2.0-dev libinih-dev libjemalloc-dev libmicrohttpd-dev libpcre2-dev librdkafka-dev
    libedit-dev libsystemd-dev libuv1-dev libxxhash-dev libyajl-dev libzstd-dev
    libcrypt-dev liblz4-dev nettle-dev zlib1g-dev
)
test_packages=(check curl maven openssl python3-confluent-kafka python3-pytest)
# For the tests of the console, the prompt, the metrics, the unit and the package.
test_packages+=(chromium dpkg-dev groff-base python3-prometheus-client python3-pyte systemd)
# Debian 12 and 13 both have LLVM 19, so both give one verdict.
lint_packages=(check clang-format-19 clang-tidy-19 flake8 git mypy python3-confluent-kafka python3-pytest)
lint_packages+=(python3-prometheus-client)

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. Going on in the hope that the like of these are installed: $*" >&2
        return
    fi
    local missing=() package as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null; then
            echo "Run this as root first: apt-get install ${missing[*]}" >&2
            return 1
        fi
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# ClickHouse's own clients, for the integration tests. Debian has neither, so they go under ~/.cache.
install_clients() {
    local home=~/.cache/riffle-clients node_client=1.25.0 python_client=0.15.1
    command -v npm >/dev/null || install_missing npm
    if ! grep -qsF "\"version\": \"$node_client\"" "$home/node_modules/@clickhouse/client/package.json"; then
        echo "Installing @clickhouse/client into $home" >&2
        mkdir -p "$home"
        npm install --silent --prefix "$home" "@clickhouse/client@$node_client" >&2
    fi
    "$home/python/bin/python" -c 'import clickhouse_connect' 2>/dev/null && return
    echo "Installing clickhouse-connect into $home" >&2
    rm -rf "$home/python"
    if command -v micromamba >/dev/null; then
        micromamba create -qy -p "$home/python" -c conda-forge "clickhouse-connect=$python_client" >&2
    else
        install_missing python3-venv
        /usr/bin/python3 -m venv "$home/python"
        "$home/python/bin/pip" install --quiet "clickhouse-connect==$python_client" >&2
    fi
}

# Makes a build directory unless it is there. A newer compiler's new warnings stop CI, but not a user's build.
set_up_build() {
    [[ -f $1/build.ninja ]] || meson setup "$@" -Dwerror="$([[ ${CI:-} ]] && echo true || echo false)" >&2
}
