package main

import (
	"fmt"
	"io"
	"maps"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

// join starts a client that takes all the loot that is meant for it, and tells of its progress.
func join(schema *message.Schema, dialer transport.Dialer, name string, out io.Writer) (*netclient.Client, error) {
	cl, err := netclient.New(schema, netclient.Config{ManualReady: true})
	if err != nil {
		return nil, err
	}
	show := func(format string, args ...any) { fmt.Fprintf(out, "%-5s | %s\n", name, fmt.Sprintf(format, args...)) }

	cl.OnScene(func(scene string, ready func()) {
		show("loading the %s", scene)
		ready()
	})
	netclient.OnLocalPlayer(cl, func(p *Player, local bool) {
		if !local {
			return
		}
		show("arrives with %v", maps.Collect(p.Bag.All()))
		netclient.OnEdit(cl, &p.Bag, func(e identity.Edit[string, int32]) { show("%s: %d to %d", e.Key, e.Old, e.New) })
	})
	netclient.OnSpawn(cl, func(loot *Loot) {
		if p, ok := loot.For.Get().Get(cl); ok && cl.Owns(p) {
			if err := cl.Command(loot, Take{}); err != nil {
				show("cannot take the %s: %v", loot.Kind.Get(), err)
			}
		}
	})
	cl.OnDisconnect(func(reason error) { show("%v", reason) })
	return cl, cl.Connect(dialer)
}
