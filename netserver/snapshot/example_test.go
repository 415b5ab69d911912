package snapshot_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

type Wizard struct {
	identity.Identity
	Gold     identity.Var[int32]
	Casting  identity.Var[bool]  `sync:"nosave"` // sent, but never saved
	Karma    identity.Var[int32] `sync:"save"`   // saved, but never sent
	Cooldown time.Duration       `sync:"save"`
	Path     []identity.Vec3     // neither
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func wizardSchema() *message.Schema {
	schema := message.NewSchema()
	check(identity.Register[Wizard](schema, "wizard"))
	return schema
}

// start brings a server up with its world as it was last saved.
func start(dir string) (*netserver.Server, *snapshot.Saver) {
	ids, err := snapshot.ReserveIDs(filepath.Join(dir, "ids"), netserver.IDRange{}, 1<<32)
	check(err)
	srv, err := netserver.New(wizardSchema(), netserver.Config{IDs: ids})
	check(err)

	saver := snapshot.New(srv, snapshot.Config{})
	snap, err := snapshot.ReadFile(filepath.Join(dir, "world.save"))
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
		_, err = saver.Restore(snap, nil)
		check(err)
	}
	return srv, saver
}

func Example() {
	dir, err := os.MkdirTemp("", "world")
	check(err)
	defer os.RemoveAll(dir)

	srv, saver := start(dir)
	check(srv.Spawn(&Wizard{Cooldown: time.Minute}))

	written := make(chan error, 1)
	snap, err := saver.World()
	check(err)
	go func() { written <- snap.WriteFile(filepath.Join(dir, "world.save")) }()
	check(<-written)
	srv.Close()

	srv, _ = start(dir)
	defer srv.Close()
	for w := range netserver.Objects[*Wizard](srv) {
		fmt.Println(w.NetID(), w.Cooldown)
	}
	// Output: 1 1m0s
}

func ExampleSaver_Player() {
	srv, err := netserver.New(wizardSchema(), netserver.Config{})
	check(err)
	defer srv.Close()
	saver := snapshot.New(srv, snapshot.Config{})
	characters := map[string]*snapshot.Snapshot{} // by account, which Authenticate has made the session

	srv.OnJoin(func(c *netserver.Conn) error {
		if snap := characters[c.Session().(string)]; snap != nil {
			_, err := saver.Load(snap, c)
			return err
		}
		return srv.AddPlayerForConnection(c, &Wizard{})
	})
	srv.OnDisconnect(func(c *netserver.Conn, _ error) {
		if snap, err := saver.Player(c); err == nil {
			characters[c.Session().(string)] = snap
		} else if !errors.Is(err, netserver.ErrNoPlayer) {
			log.Print(err)
		}
	})
}

func ExampleOld() {
	type oldWizard struct {
		identity.Identity
		Pennies int32 `sync:"save"`
		Mana    int32 `sync:"save"`
	}
	oldSchema := message.NewSchema()
	check(identity.Register[oldWizard](oldSchema, "mage"))
	oldServer, err := netserver.New(oldSchema, netserver.Config{})
	check(err)
	defer oldServer.Close()
	check(oldServer.Spawn(&oldWizard{Pennies: 1200}))
	snap, err := snapshot.New(oldServer, snapshot.Config{}).World()
	check(err)

	srv, err := netserver.New(wizardSchema(), netserver.Config{})
	check(err)
	defer srv.Close()
	saver := snapshot.New(srv, snapshot.Config{
		Types: map[string]string{"mage": "wizard"},
		Migrate: func(o identity.Object, old snapshot.Old) error {
			if w, ok := o.(*Wizard); ok && old.Has("Pennies") {
				var pennies int32
				if err := old.Take("Pennies", &pennies); err != nil {
					return err
				}
				w.Gold.Set(pennies / 100)
				old.Drop("Mana")
			}
			return nil
		},
	})
	loaded, err := saver.Restore(snap, nil)
	check(err)
	fmt.Println(loaded.Objects[0].(*Wizard).Gold)
	// Output: 12
}

func ExampleUnsaved() {
	schema := wizardSchema()
	fmt.Println(snapshot.Unsaved(schema))
	// Output: [wizard.Path]
}
