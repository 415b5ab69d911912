package save

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
)

// Options say how a Snapshot is loaded. The zero value keeps its netIds, and needs its schema.
type Options struct {
	NewIDs bool
	// Types gives today's names for saved types, or "" to leave their objects out.
	Types map[string]string
	// Migrate, if set, is called for each object once the fields that fit are stored.
	Migrate func(o identity.Object, old *Old) error
}

// A Batch is a Snapshot's objects, decoded but not yet spawned.
type Batch struct {
	Objects []identity.Object
	// Player is the player among them, if there is exactly one.
	Player identity.Object

	entities []*state.Entity
	ids      []uint64    // that they get
	settings []*settings // each one's
	children []child
	owned    []owned
	players  int

	savedIDs []uint64
	indexes  map[uint64]int // by saved netId, once it is needed

	newIDs, sharesIDs bool
	// The server's next id was base. The batch passes over those before first, and takes those before next.
	base, first, next uint64
	absent            map[uint64]uint64 // what replaces the references to objects that are not in the batch
	committed         bool
}

type owned struct {
	index, player int
	viewpoint     bool
}

// Prepare decodes a Snapshot for this server, which it does not change.
func (w *World) Prepare(s *Snapshot, opts Options) (*Batch, error) {
	if s.changes {
		return nil, errOnlyChanges
	}
	if s.plane != w.Objects.World.Plane {
		return nil, fmt.Errorf("%w: its server had another Config.Plane", ErrSchema)
	}
	matches := make([]match, len(s.types))
	for i := range s.types {
		matches[i] = w.match(&s.types[i], opts.Types)
	}
	b := &Batch{newIDs: opts.NewIDs, sharesIDs: !opts.NewIDs && w.sharesIDs(s), savedIDs: make([]uint64, 0, s.count)}
	for rec := range s.all {
		if m := &matches[rec.typ]; m.err != nil {
			return nil, m.err
		} else if m.now != nil {
			b.savedIDs = append(b.savedIDs, rec.id)
		}
	}
	b.chooseIDs(s, &w.Objects.IDs)
	if err := w.checkIDs(b); err != nil { // before the game's hook runs
		return nil, err
	}
	if err := b.decode(s, matches, opts, w.replacer(b, s)); err != nil {
		return nil, err
	}
	if b.next > w.Objects.IDs.Range.Last+1 { // with those that its absent references have taken
		return nil, objects.ErrNoIDs
	}
	return b, b.checkFamilies()
}

func (b *Batch) chooseIDs(s *Snapshot, ids *objects.IDs) {
	b.base, b.first, b.ids = ids.Next, ids.Next, b.savedIDs
	if b.newIDs {
		b.ids = make([]uint64, len(b.savedIDs))
		for i := range b.ids {
			b.ids[i] = b.first + uint64(i)
		}
		b.next = b.first + uint64(len(b.ids))
		return
	}
	// Other saves of that server may hold any id that it had given out.
	if given := (objects.Span{First: s.idRange.First, Last: s.nextID - 1}); given.Overlaps(ids.Range) {
		b.first = max(b.first, min(given.Last, ids.Range.Last)+1)
	}
	for _, id := range b.ids {
		if ids.Range.Has(id) {
			b.first = max(b.first, id+1)
		}
	}
	b.next = b.first
}

// find returns where the object that was saved with a netId is in the batch.
func (b *Batch) find(savedID uint64) (int, bool) {
	if b.indexes == nil {
		b.indexes = make(map[uint64]int, len(b.savedIDs))
		for i, id := range b.savedIDs {
			b.indexes[id] = i
		}
	}
	i, ok := b.indexes[savedID]
	return i, ok
}

// follow returns what replaces a reference. One to an object that is not in the batch takes a
// netId that no object will get. Zero would not do: two keys of a map would become one.
func (b *Batch) follow(savedID uint64) uint64 {
	if i, ok := b.find(savedID); ok {
		return b.ids[i]
	}
	id, ok := b.absent[savedID]
	if !ok {
		id = b.next
		b.absent[savedID], b.next = id, id+1
	}
	return id
}

// replacer returns what replaces each reference of a batch, or nil if they all stay.
func (w *World) replacer(b *Batch, s *Snapshot) func(uint64) uint64 {
	b.absent = map[uint64]uint64{}
	switch {
	case !b.sharesIDs:
		return b.follow
	case s.run == w.run:
		return nil
	}
	// Only a range that was given out twice leads to a reference to what this server has yet to spawn.
	toCome := objects.Span{First: b.base, Last: w.Objects.IDs.Range.Last}
	return func(id uint64) uint64 {
		if toCome.Has(id) {
			return b.follow(id)
		}
		return id
	}
}

func (b *Batch) decode(s *Snapshot, matches []match, opts Options, replace func(uint64) uint64) error {
	old := &Old{Version: s.version, refs: &rewriter{replace: replace, holds: map[reflect.Type]bool{}, visited: map[reflect.Value]bool{}}}
	n := len(b.ids)
	b.Objects, b.entities, b.settings = make([]identity.Object, 0, n), make([]*state.Entity, 0, n), make([]*settings, 0, n)
	players := map[uint64]int{}
	var owners []uint64 // of b.owned
	for rec := range s.all {
		m, i := &matches[rec.typ], len(b.Objects)
		if m.now == nil {
			continue
		}
		if err := b.add(rec, m, &s.settings[rec.settings], old, opts); err != nil {
			return err
		}
		if rec.parent != 0 {
			b.children = append(b.children, child{index: i, savedParent: rec.parent, local: rec.local, saved: rec.pose})
		}
		if rec.owner != 0 {
			b.owned, owners = append(b.owned, owned{index: i, viewpoint: rec.viewpoint}), append(owners, rec.owner)
		}
		if rec.owner == rec.id {
			players[rec.id], b.Player = i, b.Objects[i]
		}
	}
	if b.players = len(players); b.players != 1 {
		b.Player = nil
	}
	all := b.owned
	b.owned = b.owned[:0]
	for i, o := range all {
		if player, ok := players[owners[i]]; ok {
			b.owned = append(b.owned, owned{o.index, player, o.viewpoint})
		}
	}
	return nil
}

func (b *Batch) add(rec *record, m *match, s *settings, old *Old, opts Options) error {
	object, e := m.now.New()
	o := object.(identity.Object)
	e.Position, e.Rotation = rec.pose.Position, rec.pose.Rotation
	s.applyTo(e)
	old.fill(m, rec.fields, unsafe.Add(unsafe.Pointer(e), -int(m.now.Offset)))
	var err error
	if opts.Migrate != nil {
		err = opts.Migrate(o, old)
	}
	if err == nil && (e.World != nil || e.Destroyed) {
		err = errors.New("Config.Migrate must not spawn it")
	}
	if err == nil {
		err = e.CheckAttach(m.now)
	}
	if err != nil {
		return fmt.Errorf("kagami: loading %s %d: %w", m.saved.name, rec.id, err)
	}
	if err := old.leftOver(); err != nil {
		return fmt.Errorf("%w: %s %d: %w", ErrSchema, m.saved.name, rec.id, err)
	}
	b.Objects, b.entities, b.settings = append(b.Objects, o), append(b.entities, e), append(b.settings, s)
	return nil
}

// Owned returns, for each player in the batch, the other objects that its connection owned.
func (b *Batch) Owned() map[identity.Object][]identity.Object {
	byPlayer := make(map[identity.Object][]identity.Object, b.players)
	for _, o := range b.owned {
		list := byPlayer[b.Objects[o.player]]
		if o.index != o.player {
			list = append(list, b.Objects[o.index])
		}
		byPlayer[b.Objects[o.player]] = list
	}
	return byPlayer
}
