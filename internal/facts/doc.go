// Package facts reads pods, claims, volumes and nodes as Bulkhead needs them,
// and gives each member its one State. Its values never change once made, so
// they can be shared without a lock.
package facts
