#!/bin/sh
# Runs the tests that match a pattern, and fails if there are none, which go test lets pass.
# Usage: test-matching.sh PATTERN GO_TEST_ARGUMENT...
set -eu

pattern=$1
shift

status=0
output=$(go test -run="$pattern" "$@") || status=$?
printf '%s\n' "$output"
case $output in
*'[no tests to run]'*)
	printf 'no test matches %s\n' "$pattern" >&2
	exit 1
	;;
esac
exit "$status"
