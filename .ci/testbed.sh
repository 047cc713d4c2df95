# shellcheck shell=bash
# Sourced from the repository's root. Where there is a testbed beside the repository, it
# supplies Docker, node images and the peers' programs, and the container tests must run.
testbed=../shared/testbed

use_testbed() {
	[ -d "$testbed" ] || return 0
	"$testbed/up"
	# shellcheck source=/dev/null
	source "$testbed/env.sh"
	export APPHOST_TEST_CONTAINERS=require APPHOST_TEST_BUSYBOX_IMAGE=testbed/debian
}
