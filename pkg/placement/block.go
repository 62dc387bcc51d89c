package placement

// block hands out small slices from one allocation. A plan is computed for
// every bind, so an allocation for each member would dominate its cost.
type block[T Member | *Member | *Claim] []T

// take returns n zero elements. If it must allocate, it allows for expected in all.
func (b *block[T]) take(n, expected int) []T {
	if len(*b) < n {
		*b = make([]T, max(n, expected))
	}
	taken := (*b)[:n:n]
	*b = (*b)[n:]
	return taken
}
