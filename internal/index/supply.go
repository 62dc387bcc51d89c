package index

import (
	"maps"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// supply holds the objects that say where claims can get new volumes.
type supply struct {
	classes     map[string]*storagev1.StorageClass
	drivers     map[string]*storagev1.CSIDriver
	capacities  map[types.NamespacedName]*facts.Capacity
	freeVolumes map[string]*facts.Volume
	// view is nil if one of them has changed since it was built.
	view *facts.Storage
}

func newSupply() supply {
	return supply{
		classes: map[string]*storagev1.StorageClass{}, drivers: map[string]*storagev1.CSIDriver{},
		capacities: map[types.NamespacedName]*facts.Capacity{}, freeVolumes: map[string]*facts.Volume{},
	}
}

func (s *supply) current() *facts.Storage {
	if s.view == nil {
		s.view = facts.NewStorage(facts.StorageObjects{
			Classes: slices.Collect(maps.Values(s.classes)), Drivers: slices.Collect(maps.Values(s.drivers)),
			Capacities: slices.Collect(maps.Values(s.capacities)), Volumes: slices.Collect(maps.Values(s.freeVolumes)),
		})
	}
	return s.view
}

func (x *Index) putClass(class *storagev1.StorageClass) {
	x.supply.classes[class.Name] = class
	x.classesChanged()
}

func (x *Index) dropClass(class *storagev1.StorageClass) {
	delete(x.supply.classes, class.Name)
	x.classesChanged()
}

func (x *Index) putDriver(driver *storagev1.CSIDriver) {
	x.supply.drivers[driver.Name] = driver
	x.classesChanged()
}

func (x *Index) dropDriver(driver *storagev1.CSIDriver) {
	delete(x.supply.drivers, driver.Name)
	x.classesChanged()
}

func (x *Index) classesChanged() { x.storageChanged((*placement.Plan).AwaitsVolumes) }

func (x *Index) putCapacity(capacity *storagev1.CSIStorageCapacity) {
	x.supply.capacities[types.NamespacedName{Namespace: capacity.Namespace, Name: capacity.Name}] = facts.CapacityOf(capacity)
	x.supplyChanged(capacity.StorageClassName)
}

func (x *Index) dropCapacity(capacity *storagev1.CSIStorageCapacity) {
	delete(x.supply.capacities, types.NamespacedName{Namespace: capacity.Namespace, Name: capacity.Name})
	x.supplyChanged(capacity.StorageClassName)
}

func (x *Index) supplyChanged(class string) {
	x.storageChanged(func(plan *placement.Plan) bool { return plan.AwaitsVolumesOf(class) })
}

// storageChanged outdates only the plans that it concerns, because capacities change all the time.
func (x *Index) storageChanged(concerns func(*placement.Plan) bool) {
	x.supply.view = nil
	for _, ns := range x.namespaces {
		for _, p := range ns.policies {
			if p.plan != nil && concerns(p.plan) {
				x.invalidatePlacement(p, StorageChanged)
			}
		}
	}
}
