package seeds

// Filled reports whether healthy seeds already run in all the slots of an asking
// member's group. Decide would then not choose it, whatever the other members
// are, so in.Members need hold only those that have a slot.
func Filled(in Input, asker Member) bool {
	d := &decider{Input: in}
	if in.Spec == nil || d.always(asker.Name) {
		return false
	}
	healthy := 0
	for i := range in.Members {
		c := &candidate{Member: &in.Members[i]}
		// Under AfterReady, what an unready seed is worth depends on the others' data.
		if !c.serves() || c.Group != asker.Group || c.Excluded || d.always(c.Name) || d.afterReady() && !c.ready() {
			continue
		}
		if tier, _ := d.rankSeed(c, false); tier == healthySeed {
			healthy++
		}
	}
	return healthy >= int(in.Spec.PerGroup)
}
