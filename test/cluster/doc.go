// Package cluster runs a throw-away Kubernetes control plane for the tests,
// the demo and the benchmark. etcd, kube-apiserver, kube-controller-manager
// and the schedulers are real processes on loopback, built from Go modules.
// Only the kubelet and the disk provisioner are simulated.
//
// A test package starts one [Cluster] and one [Scheduler] in TestMain. Each
// test then takes an [Env], which is a namespace with nodes of its own:
//
//	c, err := cluster.Start(ctx, cluster.Options{})
//	defer c.Stop()
//	scheduler, err := c.StartScheduler(ctx, cluster.SchedulerOptions{})
//	err = scheduler.WaitReady(ctx)
//
//	t.Parallel()
//	env := c.NewEnv(t)
//	env.AddZones(2, "a", "b", "c")
//	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{})
//	env.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 6, Disk: cluster.ZonalClass})
//	before := env.WaitReady(6)
//	env.DeletePods("db-0")
//	if after := env.WaitReady(6); !maps.Equal(before.Groups(), after.Groups()) {
//		t.Errorf("groups went from %v to %v", before.Groups(), after.Groups())
//	}
//
// This package does not import k8s.io/kubernetes, so its users link quickly.
package cluster
