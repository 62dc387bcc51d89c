package placement

import "bulkhead.dev/bulkhead/internal/facts"

// arena hands out small slices from one allocation. A plan is computed for
// every bind, so an allocation for each member would dominate its cost.
type arena[T Member | *Member | *facts.Claim | mountedClaim | *facts.DiskRequest] []T

// take returns n zero elements. If it must allocate, it allows for expected in all.
func (a *arena[T]) take(n, expected int) []T {
	if len(*a) < n {
		*a = make([]T, max(n, expected))
	}
	taken := (*a)[:n:n]
	*a = (*a)[n:]
	return taken
}
