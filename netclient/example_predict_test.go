package netclient_test

import (
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

type Runner struct {
	identity.Identity
	Push identity.Var[identity.Vec3] `sync:"predicted"` // a knock-back, which fades
}

type Stick struct{ X, Z float64 }

func run(r *Runner, in Stick, dt time.Duration) {
	way := identity.Vec3{X: in.X, Z: in.Z}
	velocity := way.Scale(6 / max(1, way.Len())).Add(r.Push.Get()) // a client may send any length
	_ = r.SetPosition(r.Position().Add(velocity.Scale(dt.Seconds())))
	r.Push.Set(r.Push.Get().Scale(0.8))
}

func ExamplePredict() {
	schema := message.NewSchema()
	if err := identity.Register[Runner](schema, "runner"); err != nil {
		log.Fatal(err)
	}
	srv, _ := netserver.New(schema, netserver.Config{})
	defer srv.Close()
	cl, _ := netclient.New(schema, netclient.Config{})
	defer cl.Close()
	runner, stick := new(Runner), Stick{X: 1}
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, runner) })

	netserver.Predict(srv, run)
	netclient.Predict(cl, run, func(*Runner) Stick { return stick })

	netclient.OnCorrection(cl, func(_ *Runner, c netclient.Correction) {
		fmt.Printf("%v, by %.1f units\n", c.Cause, c.Distance)
	})

	_ = cl.Connect(fixture.DialFunc(func() transport.Conn { return fixture.Pipe(srv) }))
	for tick := range 30 {
		if tick == 20 {
			_ = runner.SetPosition(runner.Position().Add(identity.Vec3{Z: 2}))
		}
		_, _ = srv.Tick(nil), cl.Tick()
	}
	// Output: changed by the server, by 2.0 units
}
