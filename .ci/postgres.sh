# shellcheck shell=bash
# Source this to get a throwaway PostgreSQL on loopback. It installs Debian's
# package if there is none, exports TICKWIRE_TEST_POSTGRES, and defines
# stop_postgres, which also deletes the data:
#
#   . .ci/postgres.sh
#   trap stop_postgres EXIT

postgres_bin() { printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1; }

# PostgreSQL refuses to run as root.
as_postgres() {
	if [ "$(id -u)" = 0 ]; then
		(cd / && runuser -u postgres -- "$@")
	else
		"$@"
	fi
}

install_postgres() {
	local sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq &&
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
}

start_postgres() {
	[ -x "$(postgres_bin)/initdb" ] || install_postgres || return 1
	local bin password port
	bin=$(postgres_bin)
	postgres_dir=$(mktemp -d /tmp/tickwire-postgres.XXXXXX) || return 1
	password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
	echo "$password" >"$postgres_dir/password"
	[ "$(id -u)" != 0 ] || chown -R postgres "$postgres_dir" || return 1
	as_postgres "$bin/initdb" -D "$postgres_dir/data" -U tickwire -A scram-sha-256 --pwfile "$postgres_dir/password" \
		-E UTF8 --no-locale --no-sync >/dev/null || return 1

	# A port that is in use fails at once. Tests kill game servers, never the database, so it need not sync.
	for port in $(seq 25432 25451); do
		if as_postgres "$bin/pg_ctl" start -w -D "$postgres_dir/data" -l "$postgres_dir/log" \
			-o "-h 127.0.0.1 -p $port -k $postgres_dir -c fsync=off -c max_connections=200" >/dev/null 2>&1; then
			export TICKWIRE_TEST_POSTGRES="postgres://tickwire:$password@127.0.0.1:$port/postgres?sslmode=disable"
			return 0
		fi
	done
	cat "$postgres_dir/log" >&2
	return 1
}

stop_postgres() {
	[ -n "${postgres_dir:-}" ] || return 0
	as_postgres "$(postgres_bin)/pg_ctl" stop -w -m immediate -D "$postgres_dir/data" >/dev/null 2>&1 || true
	rm -rf "$postgres_dir"
	unset postgres_dir TICKWIRE_TEST_POSTGRES
}

start_postgres || {
	echo "could not start PostgreSQL" >&2
	stop_postgres
	return 1
}
