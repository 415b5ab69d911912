package simulation

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/snapshot"
)

// reload saves a thing, and loads it beside itself. The model of the copy is made from the model
// of the original, so whatever a save loses shows in what the clients get.
func (g *game) reload(_ dice, t *thing) {
	if t.isGhost() {
		return
	}
	saver := snapshot.New(g.server, snapshot.Config{Migrate: func(o identity.Object, _ snapshot.Old) error {
		g.noteLoad(t, o.(object))
		return nil
	}})
	snap, err := saver.Objects(t.object)
	g.must(err)
	snap, err = snapshot.Parse(snap.Bytes())
	g.must(err)
	_, err = saver.Load(snap, nil)
	g.must(err)
}

func (g *game) noteLoad(from *thing, o object) {
	t := &thing{
		state:  state{position: from.position, rotation: from.rotation, scene: from.scene, team: from.team},
		object: o, fields: o.fields(), pins: map[*peer]bool{}, seenIn: map[*peer]uint64{}, pace: pace{rate: from.rate},
		visibility: from.visibility, viewRange: from.viewRange, visibleRange: from.visibleRange,
		lookout: from.lookout, outlivesOwner: from.outlivesOwner,
	}
	g.noteSpawn(t)
	g.log("save %v, and load it as %v", from, t)
	// A reference to anything else takes a netId that no object gets.
	followed := map[ref]ref{0: 0, ref(from.id): ref(t.id)}
	follow := func(r ref) ref {
		if _, known := followed[r]; !known {
			g.lastID++
			followed[r] = ref(g.lastID)
		}
		return followed[r]
	}
	for _, values := range from.values {
		values = slices.Clone(values)
		for i, e := range values {
			switch v := e.value.(type) {
			case ref:
				values[i].value = follow(v)
			case item:
				values[i].value = item{v.Count, follow(v.Maker)}
			}
		}
		t.values = append(t.values, values)
	}
}
