package capacity

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// ofCPUs returns pods that repel none and need no disk.
func ofCPUs(count int, cpus int64) Pods {
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cpus, resource.DecimalSI)}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}}
	return Pods{Count: count, Shape: facts.ShapeOf(pod), Family: NoFamily}
}

func (p Pods) ofFamily(family int) Pods { p.Family = family; return p }

func (p Pods) withDisks(key string, disks int) Pods { p.DiskKey, p.Disks = key, []int{disks}; return p }

func (p Pods) waiting() Pods { p.patient = true; return p }

const (
	staying = iota + 1
	leaving
	elsewhere
)

// oneNode has twelve CPUs and a limit of eight pods. It runs a pod of the
// family staying, and one of the family leaving that is being deleted.
func oneNode() *Counter {
	nodes := facts.NewNodes([]*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n"}}})
	return NewCounter(Input{
		Nodes: nodes, Domains: nodes.Partition(corev1.LabelHostname),
		Room: func(_ string, shape *facts.Shape) int { return min(8, 12/max(int(shape.Requests.Cpu().Value()), 1)) },
		Runs: func(_, family int) (bool, bool) { return family != elsewhere, family == staying },
	})
}

func TestSeats(t *testing.T) {
	many, one := ofCPUs(99, 2), ofCPUs(1, 2)
	for _, test := range []struct {
		name   string
		pods   Pods
		beside []Pods
		want   int
	}{
		{"as many as there is room for", many, nil, 6},
		{"no more than are asked for", ofCPUs(2, 2), nil, 2},
		{"none for a pod that is too large", ofCPUs(1, 13), nil, 0},
		{"pods on paper take room", many, []Pods{one, ofCPUs(3, 2)}, 2},
		{"an overfull node has none", many, []Pods{ofCPUs(7, 2)}, 0},
		{"a small pod takes what a large one leaves", many, []Pods{ofCPUs(1, 7)}, 2},
		{"a large pod does not fit beside small ones", ofCPUs(1, 7), []Pods{ofCPUs(3, 2)}, 0},
		{"mixed sizes meet the limit on pods", many, []Pods{ofCPUs(7, 1)}, 1},
		{"pods that repel each other have one", many.ofFamily(elsewhere), nil, 1},
		{"and none beside their family on paper", many.ofFamily(elsewhere), []Pods{one.ofFamily(elsewhere)}, 0},
		{"but one beside another family", many.ofFamily(elsewhere), []Pods{one.ofFamily(staying)}, 1},
		{"a running pod repels even the patient", many.ofFamily(staying).waiting(), nil, 0},
		{"a pod that is being deleted repels", many.ofFamily(leaving), nil, 0},
		{"but not the patient", many.ofFamily(leaving).waiting(), nil, 1},
		{"no more than there are disks", many.withDisks("ssd", 3), nil, 3},
		{"pods on paper take disks", many.withDisks("ssd", 3), []Pods{ofCPUs(2, 2).withDisks("ssd", 3)}, 1},
		{"but only of their own kind", many.withDisks("ssd", 3), []Pods{one.withDisks("hdd", 1), one}, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := oneNode().seats(&test.pods, 0, test.beside); got != test.want {
				t.Errorf("seats = %d, want %d", got, test.want)
			}
		})
	}
}

func TestAPodDisplacesWhatIsKept(t *testing.T) {
	one := ofCPUs(1, 2)
	for _, test := range []struct {
		name string
		pod  Pods
		kept []Pods
		want bool
	}{
		{"not if all fit", ofCPUs(1, 3), []Pods{ofCPUs(1, 7), one}, false},
		{"if they fit only one at a time", ofCPUs(1, 4), []Pods{ofCPUs(1, 7), one}, true},
		{"if it repels them", one.ofFamily(elsewhere), []Pods{one.ofFamily(elsewhere)}, true},
		{"if it may take their last disk", one.withDisks("small", 2), []Pods{one.withDisks("large", 1)}, true},
		{"not if there is a disk to spare", one.withDisks("small", 2), []Pods{one.withDisks("large", 2)}, false},
		{"nor if it needs no disk", one, []Pods{one.withDisks("large", 1)}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := oneNode().displaces(test.pod, 0, test.kept); got != test.want {
				t.Errorf("displaces = %t, want %t", got, test.want)
			}
		})
	}
}
