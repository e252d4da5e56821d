# shellcheck shell=bash source=testsuite/lib.sh
# A job that connects 100,000 queue pairs, with ten faults among them.
. "$(dirname "$0")/../lib.sh"

job() {
	for _ in {1..10}; do
		verbfault connections 10000 1 192.0.2.1 1024
		verbfault connect 200 192.0.2.1 1024 || true
	done
}

guest() {
	export -f job
	fabric roce
	ibtap record -o /tmp/job.dat faults -- bash -ec 'job >/dev/null' 2>record.txt
	cp /tmp/job.dat .
}
in_guest --timeout 1800 guest >&2

"$src/testsuite/build-on-host"
tail -n 1 record.txt
env time -f 'explain: %U s, %M KiB' "$host_build/ibtap/ibtap" explain --format json job.dat | jq -r '"\(.kind): \(.count)"'
