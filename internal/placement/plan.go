package placement

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Input is everything that a Plan depends on. Pods, sets and claims are from
// the policy's namespace.
type Input struct {
	Layout *Layout
	// Pods holds the members and the other pods of their workloads. Others are ignored.
	Pods []*facts.Pod
	// StatefulSets holds the sets that name the policy or own a member, running or remembered. Others are ignored.
	StatefulSets []*facts.StatefulSet
	// Claims and Volumes are looked up by name, and are not kept.
	Claims  map[string]*facts.Claim
	Volumes map[string]*facts.Volume
	// Prebound holds volumes by their Claim. A bind gives a static volume to a
	// claim before the claim shows it.
	Prebound map[types.UID]*facts.Volume
	// Promised holds volumes by their PromisedTo.
	Promised map[types.NamespacedName]*facts.Volume
	// Recorded holds the claims whose record names the policy.
	Recorded []*facts.Claim
	// Storage may be nil.
	Storage *facts.Storage

	// Operation is the command that is under way, or nil.
	Operation *facts.Operation

	Roster []v1alpha1.Member
	// Dealt is the last Plan's Dealt, so that a waiting pod keeps its group.
	Dealt    map[types.UID]string
	Reserved map[types.UID]Reservation
	// Abandoned holds, by member, the node that the bind of an earlier pod may yet choose for its disks.
	Abandoned map[string]string
	// Served holds members that are known to have been Ready, from outside the roster:
	// under an earlier policy of this name, under another, or in a pod that has just gone.
	Served map[string]v1alpha1.Member
	// FailedBefore is the moment since which a pod must have been unready to have Failed.
	FailedBefore time.Time
}

// Reservation is the place of a pod that is being bound.
type Reservation struct {
	Group, Node string
}

// Member is a member with all that placement has worked out about it.
type Member struct {
	facts.Member
	// Strayed is the StatefulSet that still wants a pod of this name, but makes it outside the policy.
	Strayed *facts.StatefulSet
	// Outside is the pod that has the member's name under another policy, or nil.
	Outside *facts.Member
	// Claims are a lasting member's own claims, and MissingClaim names one
	// that its pod mounts and that does not exist.
	Claims       []*facts.Claim
	MissingClaim string
	// VolumeKept is true if a volume is reserved by name for a claim that it has yet to get.
	VolumeKept bool
	// Recorded is the group that the roster and the claims should hold. It
	// trails Group while an assignment waits for the next bind.
	Recorded string
	Settled  bool
	// Wait says why the member cannot be bound or adopted on any node.
	Wait string
	// Fits lists the groups that a member with data and no record could have
	// joined, if there were several.
	Fits []string

	// position is the member's index in Plan.Members, and workloadID its workload's in Plan.workloads.
	position, workloadID int

	shape      *facts.Shape
	pin        string
	refs       []facts.Mount
	entry      *v1alpha1.Member
	candidates *candidateGroups
	// previous is the group of the last deal, which is kept if it can be.
	previous string
	volumes  volumes
	// nodeIndex is the index of Node, or -1. domain is the one that the member holds, or -1.
	nodeIndex, domain int
	source            groupSource
	// stopped is as in its roster entry, and succeeds is true if it has just taken a placeless member's part.
	stopped, succeeds bool
	// inRoster is true if the roster has room for the member.
	inRoster bool
	// decided is true if the member is not left to the deal.
	decided bool
	// prepares holds the claims that a Job's pod makes ready for a member that is yet to come.
	prepares []*facts.Claim
	// movable is true if nothing but the deal decides the group.
	movable bool
}

// ungated reports whether the member's pod had its group written into it.
func (m *Member) ungated() bool { return m.Pod != nil && m.Pod.Assigned != "" }

// Forgettable reports whether only the roster remembers the member. One that its
// StatefulSet now makes under another policy is needed for as long as it can be
// down beside this policy's members.
func (m *Member) Forgettable() bool {
	handedOver := m.Strayed == nil || m.Set == nil && m.State == facts.Up
	return m.Pod == nil && len(m.Claims) == 0 && (m.Set == nil || !m.Wanted) && handedOver
}

// Plan is the group of every member of one policy. It is immutable.
type Plan struct {
	*Layout
	// Members are ordered by workload, then by ordinal or age.
	Members []*Member
	// Groups are in policy order, or by name if they were discovered.
	Groups []*Group
	// Bystanders are the pods of the members' workloads that are neither
	// members nor dealt.
	Bystanders []*facts.Pod
	// outsiders are the pods of other policies that have a member's name or StatefulSet.
	outsiders []*facts.Member
	// StatefulSets are the sets that name the policy or own a member, by name.
	StatefulSets []*facts.StatefulSet
	// Operation is the command that is under way, or nil.
	Operation *facts.Operation

	// byName is shared with the plans that Reserved makes. Only the positions hold for those.
	byName    map[string]*Member
	workloads []workloadMembers
	// numbered holds the groups that have an id in this plan.
	numbered map[string]*Group
	arenas   struct {
		members   arena[Member]
		occupants arena[*Member]
		claims    arena[*facts.Claim]
		mounted   arena[mountedClaim]
		needs     arena[*facts.DiskRequest]
	}
	storage *facts.Storage
	// awaitsVolumes is true if a member has yet to get a volume.
	awaitsVolumes bool
	// awaitedClasses holds the classes of those volumes, and disks remembers diskSeats.
	awaitedClasses map[string]bool
	disks          facts.Memo[[]int]
	// nextShapes remembers facts.Pod.NextShape for pods that are alike.
	nextShapes facts.Memo[*facts.Shape]
	// placedGuests holds the guests that are in a domain. They are no occupants.
	placedGuests []*Member
	// prepared holds the claims that Jobs have prepared, and that no member has taken yet.
	prepared []preparedClaim
	// occupants holds, by domain, the members that are in it or tied to it.
	occupants map[int][]*Member
	// occupied holds the domains that have occupants.
	occupied bitset.Set
	// groupDomains holds each group's domains, and holds returns their nodes.
	groupDomains map[string][]int
	holds        func() *holds
	nominees     []nominee
	// fixed counts the members that a deal cannot move.
	fixed *groupCounts
}

// nominee is a member that preemption has promised a node in a domain.
type nominee struct {
	*Member
	domain int
}

// Compute deals every member that has no group, and returns the result.
func Compute(in Input) *Plan {
	p := &Plan{
		Layout:         in.Layout,
		Operation:      in.Operation,
		numbered:       in.Layout.listedByName,
		occupants:      make(map[int][]*Member, min(len(in.Pods), len(in.Layout.domains.Values))),
		occupied:       bitset.New(len(in.Layout.domains.Values)),
		groupDomains:   map[string][]int{},
		storage:        in.Storage,
		awaitedClasses: map[string]bool{},
	}
	p.holds = sync.OnceValue(p.findHolds)
	if p.groupBy != "" {
		p.numbered = map[string]*Group{}
	}
	p.collectMembers(&in)
	p.markGuests()
	reader := &volumeReader{Plan: p, in: &in, soleDomains: map[string]int{}}
	for _, m := range p.Members {
		reader.read(m)
	}
	p.releasePlaces()
	p.findPreparers(reader)
	p.judgeMembers(&in)
	p.admitToRoster()
	for _, m := range p.Members {
		m.decided = p.resolveExistingGroup(m, &in)
		if m.decided {
			p.occupy(m)
		}
	}
	p.deal()
	p.listGroups()
	for _, m := range p.Members {
		if m.Node == "" && m.Group != "" && m.Pending() && m.Pod.Nominated != "" {
			if domain := p.domainOf(m.Pod.Nominated); domain >= 0 {
				p.nominees = append(p.nominees, nominee{m, domain})
			}
		}
	}
	return p
}

// Member returns the named member, or nil.
func (p *Plan) Member(name string) *Member {
	if m := p.byName[name]; m != nil {
		return p.Members[m.position]
	}
	return nil
}

// ClaimNames returns the claims that the members mount or would mount,
// whether they exist or not.
func (p *Plan) ClaimNames() map[string]bool {
	names := map[string]bool{}
	for _, m := range p.Members {
		for _, ref := range m.refs {
			names[ref.NameFor(m.Name)] = true
		}
	}
	return names
}

// Dealt returns the groups of the unbound pods that the roster does not hold.
func (p *Plan) Dealt() map[types.UID]string {
	dealt := map[types.UID]string{}
	for _, m := range p.Members {
		if !m.Lasting && m.Group != "" && !m.Bound() {
			dealt[m.Pod.UID] = m.Group
		}
	}
	return dealt
}
