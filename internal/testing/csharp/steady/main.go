// Steady plays a world in which much moves and nothing spawns, one tick for each line of its input.
// A line holds the client's payloads, and the answer the server's: each a channel's digit and then hex.
package main

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// period is the number of ticks after which the world repeats itself.
const period = 60

type world struct {
	walkers        [50]game.Walker
	pilot, rival   game.Pilot
	avatar         game.Avatar
	carrier, rider game.Prop
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	server, err := netserver.New(game.Schema, netserver.Config{ResumeWindow: time.Minute})
	if err != nil {
		return err
	}
	defer server.Close()
	game.Serve(server)
	w := new(world)
	if err := w.spawn(server); err != nil {
		return err
	}
	near, far := memory.Pipe()
	server.AcceptConn(far)

	for tick, lines := 0, bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); tick++ {
		for word := range strings.FieldsSeq(lines.Text()) {
			payload, bad := hex.DecodeString(word[1:])
			err = errors.Join(err, bad, near.Send(transport.Channel(word[0]-'0'), payload))
		}
		err = errors.Join(err, w.step(tick), server.Tick(nil))
		for p, ok, _ := near.Receive(); ok; p, ok, _ = near.Receive() {
			fmt.Printf("%d%x ", p.Channel, p.Payload)
		}
		fmt.Println()
	}
	return err
}

func (w *world) spawn(server *netserver.Server) error {
	server.OnJoin(func(c *netserver.Conn) error {
		w.pilot.Fuel.Set(math.MaxInt32)
		return errors.Join(server.AddPlayerForConnection(c, &w.pilot), server.Spawn(&w.avatar), server.AssignClientAuthority(&w.avatar, c))
	})
	err := errors.Join(netserver.KeepHistory[*game.Walker](server), server.Spawn(&w.rival), server.Spawn(&w.carrier), server.Spawn(&w.rider))
	for i := range w.walkers {
		err = errors.Join(err, server.Spawn(&w.walkers[i]))
	}
	// So far out, the rider gives its carrier a spin.
	return errors.Join(err, w.rider.SetParent(&w.carrier), w.rider.SetLocalPosition(identity.Vec3{X: 30}))
}

func (w *world) step(tick int) (err error) {
	angle := 2 * math.Pi * float64(tick%period) / period
	sin, cos := math.Sincos(angle)
	for i := range w.walkers {
		walker := &w.walkers[i]
		err = errors.Join(err, walker.SetPosition(identity.Vec3{X: float64(i) + 2*cos, Z: 2 * sin}), walker.SetYaw(angle))
		walker.Health.Set(int32((tick + i) % period / 10))
	}
	w.rival.Glow.Set(float32(sin))
	w.rival.Gaze.Set(identity.Vec3{X: cos})
	if tick%period == 0 { // the client cannot predict this
		err = errors.Join(err, w.pilot.SetPosition(w.pilot.Position().Add(identity.Vec3{Z: 1})))
	}
	return errors.Join(err, w.carrier.SetYaw(sin))
}
