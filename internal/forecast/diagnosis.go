package forecast

// Diagnosis says what a node's drain waits for. Scripts read its JSON.
type Diagnosis struct {
	Node    string `json:"node"`
	Blocked bool   `json:"blocked"`
	// Pods holds each member on the node, and any other pod there that is blocked.
	Pods []*Cause `json:"pods"`
	// WaysOut is empty if waiting will do.
	WaysOut []string `json:"waysOut,omitempty"`
	// Uncordon names the nodes whose uncordon would break a cycle of drains.
	Uncordon []string `json:"uncordon,omitempty"`
	// Hidden says what the user cannot see, so that a cause may be missing.
	Hidden []string `json:"hidden,omitempty"`
}

// Cause is a pod that must leave its node, or a member that must come back.
type Cause struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Policy    string `json:"policy,omitempty"`
	Group     string `json:"group,omitempty"`
	Node      string `json:"node,omitempty"`
	Reason    Reason `json:"reason"`
	Message   string `json:"message"`
	// Blocked is false if a drain gets past it by itself, and at once.
	Blocked  bool     `json:"blocked"`
	WaitsFor []*Cause `json:"waitsFor,omitempty"`
}

// Reason is one of these, or the facts.WaitReason for which a budget refuses a member.
type Reason string

// The reasons that no budget of Bulkhead's gives.
const (
	MayGo         Reason = "MayGo"
	Stopping      Reason = "Stopping"
	Counted       Reason = "Counted"
	AwaitsDrain   Reason = "AwaitsDrain"
	Cycle         Reason = "Cycle"
	DeadNode      Reason = "DeadNode"
	ForeignBudget Reason = "ForeignBudget"
	NoScheduler   Reason = "NoScheduler"
	Refused       Reason = "Refused"
)
