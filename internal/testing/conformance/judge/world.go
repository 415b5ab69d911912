package judge

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

// turnTolerance is what a degree may change a quaternion's component by.
const turnTolerance = 0.01

// World returns the first difference between a client's look and what its server lets it see, or
// nil. The world must have been at rest for a while. Positions may be off by tolerance.
func World(server *netserver.Server, conn *netserver.Conn, look []script.Item, tolerance float64) error {
	var want, got []any
	objects := slices.Collect(conn.Observing())
	slices.SortFunc(objects, func(a, b identity.Object) int { return int(idOf(a) - idOf(b)) })
	for _, o := range objects {
		want = append(want, idOf(o))
	}
	held := map[float64]map[string]any{}
	var status map[string]any
	for _, e := range look {
		switch e.Name() {
		case "status":
			status = script.Arg[map[string]any](e, 1)
		case "object":
			got, held[float64(e.ID(1))] = append(got, float64(e.ID(1))), script.Arg[map[string]any](e, 2)
		}
	}
	if err := compare("the list of objects", want, got, 0); err != nil {
		return err
	}
	if err := compareKeys("status", map[string]any{
		"connected": true, "interrupted": false, "pending": 0.0, "scene": conn.Scene(), "player": idOf(conn.Player()),
	}, status); err != nil {
		return err
	}
	for _, o := range objects {
		if err := compareKeys(fmt.Sprint("object ", idOf(o)), expect(server, conn, o, tolerance), held[idOf(o)]); err != nil {
			return err
		}
	}
	return nil
}

func idOf(o identity.Object) float64 {
	if o == nil {
		return 0
	}
	return float64(identity.Of(o).NetID())
}

// compareKeys ignores the keys that only got has.
func compareKeys(path string, want, got map[string]any) error {
	shared := map[string]any{}
	for key := range want {
		shared[key] = got[key]
	}
	return compareObjects(path, want, shared, 0)
}

func expect(server *netserver.Server, conn *netserver.Conn, o identity.Object, tolerance float64) map[string]any {
	id, owned := identity.Of(o), server.Owner(o) == conn
	allied := conn.Player() != nil && id.Team() != identity.NoTeam && identity.Of(conn.Player()).Team() == id.Team()
	blank, _ := game.TypeOf(o).New()
	fields, zeros := map[string]any{}, game.Fields(blank.(identity.Object))
	for i, f := range game.Fields(o) {
		if fields[f.Name] = zeros[i].Get(); f.Audience == 0 || owned || allied && f.Audience == wire.AccessTeam {
			fields[f.Name] = f.Get()
		}
	}
	var parent float64
	if id.Parent() != nil && conn.Sees(id.Parent()) {
		parent = idOf(id.Parent())
	}
	position, rotation := inexact{game.Notation(id.Position()), tolerance}, inexact{game.Notation(id.Rotation()), turnTolerance}
	return map[string]any{
		"type": game.TypeOf(o).Name, "owned": owned, "team": float64(id.Team()), "scene": id.Scene(), "parent": parent,
		"position": position, "rotation": rotation, "drawnPosition": position, "drawnRotation": rotation,
		"fields": script.Item{fields}.Plain()[0],
	}
}
