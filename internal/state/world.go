package state

import "log/slog"

// A World is what the entities of one server, or of one client's session, report to.
type World struct {
	Remote  bool // it holds a client's copies
	Plane   Plane
	Quantum float64

	// Touched lists, once each, the handles of the entities changed since their Commit.
	Touched []int32
	// Reparented lists, once each, those whose parent or children have changed since their Settle.
	Reparented []int32
	// Stale lists those changed since their Rearm, while Querying.
	Stale    []int32
	Querying bool
	// Reconfigured lists, while Linked, those whose settings may have changed in this tick, some more than once.
	Reconfigured []int32
	Linked       bool

	// Written is told of a write, by the local game, to a slot that an owner may write.
	Written func(e *Entity, slot int)
	// SceneChanging, if set, is told before an entity of a server goes to another scene.
	SceneChanging func(e *Entity, scene string)
	// Hook is handed a client's change hooks, to run once the frame is applied.
	Hook func(e *Entity, field int, run func())
	// Logger hears of the hooks that panic while an earlier panic is on its way. Nil means slog.Default().
	Logger *slog.Logger

	// stepping is the entity whose predicted step is running on a client, perhaps Replaying.
	stepping  *Entity
	Replaying bool

	// expected and entities are what Expect was given.
	expected []int32
	entities []*Entity
	scratch  []byte
}
