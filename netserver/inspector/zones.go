package inspector

const maxZones = 100 // on one map

// A zone is the part of a cluster's world that one server runs.
type zone struct {
	Name string
	Area rect
	Own  bool // it is the server that is being inspected
}

// zonesIn returns the zones that reach into the area of a query. Only a cluster's servers have any.
func (w world) zonesIn(q query) (zones []zone) {
	if w.Border == nil {
		return nil
	}
	all, self := w.Border.Zones()
	for i, z := range all {
		area := rect{max(z.MinX, -maxEdge), max(z.MinY, -maxEdge), min(z.MaxX, maxEdge), min(z.MaxY, maxEdge)}
		if label(z.Scene) == q.scene && area.touches(q.area) && (len(zones) < maxZones || i == self) {
			zones = append(zones, zone{label(z.Name), area, i == self})
		}
	}
	return zones
}

// A ghostDetail says where a ghost comes from.
type ghostDetail struct {
	Zone         string // "" in the middle of a handover
	OwningPlayer uint64 // a netId, or 0
}

// describeGhost returns nil for an object that this server runs.
func (w world) describeGhost(h int32) *ghostDetail {
	if !w.Objects.Entries[h].Ghost {
		return nil
	}
	name, _ := w.Border.ZoneOf(h)
	return &ghostDetail{label(name), w.Border.OwningPlayer(h)}
}
