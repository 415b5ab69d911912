package fleet

import (
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/netserver/cluster"
)

// A child reads its settings and then orders from its standard input, and writes reports to its
// standard output, all as JSON. So a NATS password is in no list of processes, and an audit does
// not depend on NATS.

type settings struct {
	Config
	NATSDir string // if set, the child is the embedded NATS and no node
}

// An order says what the child is to be doing from now on.
type order struct {
	Playing bool
	Census  uint64 // if set, it asks for a census with this number
	Save    bool   // and for a checkpoint of each zone before that
	Stop    bool
	Drain   bool // before it stops
}

// A report has a Status, or answers a census.
type report struct {
	Status *Status
	Census uint64
	Zones  []Zone
}

// A Status is what a process last said of itself.
type Status struct {
	Address string
	Trades  uint64
	Stats   cluster.Stats
}

// A Zone is the census of one zone, taken between two of its ticks.
type Zone struct {
	Name    string        `json:"name"`
	Process int           `json:"process"`
	Objects []game.Record `json:"objects"` // that it runs, by netId
	Ghosts  []game.Record `json:"ghosts"`
}
