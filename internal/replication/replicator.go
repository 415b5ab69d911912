package replication

import (
	"log/slog"
	"sync/atomic"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/internal/workers"
)

// Config is what a Replicator works with. Every field is needed.
type Config struct {
	Catalog  *registry.Catalog
	Objects  *objects.Table
	Interest *aoi.World
	Workers  *workers.Pool
	TickRate int
	Logger   *slog.Logger
}

// A Replicator makes the frames of one server.
type Replicator struct {
	catalog  *registry.Catalog
	objects  *objects.Table
	interest *aoi.World
	pool     *workers.Pool
	tickRate uint64
	logger   *slog.Logger

	tick       uint64 // the one in progress, or the next
	teamFields bool   // some type has them
	peers      []*Peer
	peerByID   map[uint64]*Peer
	absences   atomic.Int32 // of the peers
	limited    int          // peers whose spawns can wait

	changes    changes
	shared     shared
	released   released
	rates      rates
	playouts   playouts
	families   families
	private    []*privateState // by handle; nil for most objects
	teams      []teamState     // by handle, if teamFields
	updated    []int32         // the objects whose private state has changed
	calls      callQueue
	grants     grants
	held       []int32
	assemblers []Assembler
	meter      meter
	history    *history.History // nil unless the game rewinds
	links      *links
}

// New returns a Replicator whose first tick is 1.
func New(c Config) *Replicator {
	r := &Replicator{
		catalog: c.Catalog, objects: c.Objects, interest: c.Interest, pool: c.Workers, tickRate: uint64(c.TickRate), logger: c.Logger,
		tick: 1, peerByID: map[uint64]*Peer{},
	}
	for _, t := range c.Catalog.Types {
		r.teamFields = r.teamFields || t.Audiences&wire.AccessTeam != 0
	}
	size, quantum := c.Workers.Size(), c.Objects.World.Quantum
	r.changes.final, r.changes.job = state.NewEncoder(quantum), r.encodeShare
	r.changes.encoders, r.assemblers = make([]encoder, size), make([]Assembler, size)
	r.shared.init(size)
	r.calls.called = map[int32]bool{}
	for i := range size {
		r.changes.encoders[i].Encoder, r.changes.encoders[i].local = state.NewEncoder(quantum), state.NewEncoder(quantum)
		r.assemblers[i] = Assembler{r: r, encoder: state.NewEncoder(quantum)}
	}
	return r
}

// Tick returns the number of the tick in progress or, between ticks, of the next one.
func (r *Replicator) Tick() uint64 { return r.tick }

// Spawn makes room for an object that has been added to the table.
func (r *Replicator) Spawn(h int32) {
	if r.spawnRate(h); int(h) < len(r.private) {
		return
	}
	r.private = append(r.private, nil)
	if r.teamFields {
		r.teams = append(r.teams, teamState{})
	}
}

// Route prepares the frames, once the observer index has settled.
func (r *Replicator) Route() {
	r.joinBlocks()
	r.routeCalls()
	r.routeFamilies()
	r.routePrivateUpdates()
	r.grantSpawns()
}

// Assembler returns the Assembler of one worker.
func (r *Replicator) Assembler(worker int) *Assembler { return &r.assemblers[worker] }

// EndTick drops what was kept for the tick's frames. It precedes the index's Commit and the
// table's EndTick.
func (r *Replicator) EndTick() {
	if r.meter.running {
		r.endMeter()
	}
	r.resetShared()
	if r.endFamilies(); r.history != nil {
		r.history.EndTick(r.baselinesOf)
	}
	r.endPrivateUpdates()
	r.endLinks()
	r.resetEncoder(&r.changes.final)
	for i := range r.assemblers {
		r.resetEncoder(&r.changes.encoders[i].Encoder)
	}
	r.tick++
}

func (r *Replicator) resetEncoder(enc *state.Encoder) {
	for _, err := range enc.Errors {
		r.logger.Error("kagami: a value cannot be sent, so clients keep the one before", "err", err)
	}
	enc.Reset()
}
