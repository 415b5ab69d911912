package snapshot

import (
	"errors"
	"fmt"
	"maps"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// Config holds a Saver's settings. Its zero value works.
type Config struct {
	// Skip, if set, leaves an object out of every capture. It must not change the world.
	Skip func(o identity.Object) bool
	// TrackChanges makes [Saver.Changes] work. The server then notes its changed objects in each
	// tick, for as long as it runs.
	TrackChanges bool
	// Migrate, if set, is called for every object that is being loaded, after the saved fields
	// that still fit are stored in it and before any object is spawned. It must take or drop each
	// of the others. It must not change the world, and an error from it ends the load.
	Migrate func(o identity.Object, old Old) error
	// Types gives the present name of each type that has been renamed, by its saved name.
	// The name "" leaves out the objects of that type.
	Types map[string]string
	// Transfers also applies Migrate and Types to the players that transfers bring to the server.
	Transfers bool
}

// A Saver captures the objects of one server, and loads objects into it. It belongs to the
// server's goroutine.
type Saver struct {
	world     *save.World
	selection save.Selection
	options   save.Options
	tracker   *save.Tracker // nil unless it tracks changes
}

// New returns a Saver for a server.
func New(server *netserver.Server, config Config) *Saver {
	s := &Saver{
		world: probe.Of(server).Saves, selection: save.Selection{Skip: config.Skip}, options: save.Options{Types: maps.Clone(config.Types)},
	}
	if config.Migrate != nil {
		s.options.Migrate = func(o identity.Object, old *save.Old) error { return config.Migrate(o, Old{old}) }
	}
	if config.Transfers {
		s.world.Arrivals = s.options
	}
	if config.TrackChanges {
		s.tracker = s.world.NewTracker(s.selection)
	}
	return s
}

// World captures every object. Once the server has begun to shut down, it fails with netserver.ErrClosed.
func (s *Saver) World() (*Snapshot, error) {
	if err := s.world.Host.Intact(); err != nil {
		return nil, err
	}
	if s.tracker != nil {
		return wrap(s.tracker.World())
	}
	return wrap(s.world.Capture(s.world.Handles(), s.selection))
}

// Changes captures the objects that were spawned, changed or despawned since the last call of
// Changes or [Saver.World]. After an error, here or in storing the result, call World again.
func (s *Saver) Changes() (*Snapshot, error) {
	if s.tracker == nil {
		return nil, errors.New("kagami: Changes needs snapshot.Config.TrackChanges")
	}
	if err := s.world.Host.Intact(); err != nil {
		return nil, err
	}
	return wrap(s.tracker.Changes())
}

// Player captures the player of c, and all else that c owns. It also works in OnDisconnect.
func (s *Saver) Player(c *netserver.Conn) (*Snapshot, error) {
	conn, err := s.world.Host.IDOf(c)
	if err != nil {
		return nil, err
	}
	handles := s.world.OwnedHandles(conn)
	if handles == nil {
		return nil, netserver.ErrNoPlayer
	}
	if err := s.checkSaved(handles[0]); err != nil {
		return nil, err
	}
	return wrap(s.world.Capture(handles, s.selection))
}

// Objects captures just these spawned objects. It is an error if one of them would be left out.
func (s *Saver) Objects(objects ...identity.Object) (*Snapshot, error) {
	handles, listed := make([]int32, 0, len(objects)), make(map[int32]bool, len(objects))
	for _, o := range objects {
		h, spawned := s.world.Objects.Find(o)
		if !spawned {
			return nil, fmt.Errorf("%w: a %T", netserver.ErrNotSpawned, o)
		}
		if err := s.checkSaved(h); err != nil {
			return nil, err
		}
		if !listed[h] {
			handles, listed[h] = append(handles, h), true
		}
	}
	return wrap(s.world.Capture(handles, save.Selection{}))
}

// checkSaved refuses an object that was asked for by name, and would be left out.
func (s *Saver) checkSaved(h int32) error {
	switch entry := s.world.Objects.Entries[h]; {
	case entry.Ghost:
		return fmt.Errorf("%w: %s %d is a ghost", netserver.ErrGhost, entry.Type.Name, entry.ID)
	case entry.Type.Transient:
		return fmt.Errorf("kagami: a %s is never saved: its Identity is tagged `sync:\"nosave\"`", entry.Type.Name)
	case s.selection.Skip != nil && s.selection.Skip(entry.Object):
		return fmt.Errorf("kagami: snapshot.Config.Skip leaves out %s %d: use another Saver for it", entry.Type.Name, entry.ID)
	}
	return nil
}

// Loaded is what a snapshot has added to a server.
type Loaded struct {
	// Objects are all of them, in the snapshot's order.
	Objects []identity.Object
	// Players has each that was a player, with the others that its connection owned.
	Players map[identity.Object][]identity.Object
}

// Restore spawns a snapshot's objects under the netIds that they had. On an error, the server is
// unchanged. The spawn callbacks run once all the objects are in place.
//
// If c is not nil, the snapshot must have one player. It becomes the player of c, as with
// AddPlayerForConnection, and c owns what its connection owned.
func (s *Saver) Restore(snap *Snapshot, c *netserver.Conn) (Loaded, error) {
	return s.load(snap, c, false)
}

// Load is [Saver.Restore] under new netIds, so it fits any server, any number of times.
// The references among the objects follow them, and any other reads as absent.
func (s *Saver) Load(snap *Snapshot, c *netserver.Conn) (Loaded, error) { return s.load(snap, c, true) }

func (s *Saver) load(snap *Snapshot, c *netserver.Conn, newIDs bool) (_ Loaded, err error) {
	if snap == nil {
		return Loaded{}, errNil
	}
	var conn uint64
	if c != nil {
		if conn, err = s.world.Host.IDOf(c); err != nil {
			return Loaded{}, err
		}
	}
	options := s.options
	options.NewIDs = newIDs
	batch, err := s.world.Prepare(snap.inner(), options)
	if err == nil {
		err = s.world.Commit(batch, conn)
	}
	if err != nil {
		return Loaded{}, err
	}
	return Loaded{batch.Objects, batch.Owned()}, nil
}

// Old is an object's fields as they were saved, for Config.Migrate. It is valid during that call.
type Old struct{ fields *save.Old }

// Type returns the name that the object's type was saved under.
func (o Old) Type() string { return o.fields.Type() }

// Version returns netserver.Config.Version of the server that saved it.
func (o Old) Version() string { return o.fields.Version }

// Has reports whether a field of that name was saved.
func (o Old) Has(name string) bool { return o.fields.Has(name) }

// Take stores a saved field in the variable that into points at: a List or a Set in a slice, and
// a Map in a map. References follow their objects if they are taken as a Ref or a NetID.
// It fails with [ErrSchema] if there is no such field, or the variable cannot hold it exactly.
func (o Old) Take(name string, into any) error { return o.fields.Take(name, into) }

// Drop lets the saved fields of those names be lost, if there are any.
func (o Old) Drop(names ...string) {
	for _, name := range names {
		o.fields.Drop(name)
	}
}

// Unsaved lists the fields of a schema's objects that a save or a transfer would reset, as
// "type.Field". To take one off the list, tag it `sync:"save"` or `sync:"nosave"`.
func Unsaved(schema *message.Schema) []string {
	return save.Unsaved((*registry.Registry)(schema).Types())
}
