package cluster_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
)

func addressOf(w *world, n *node) string { return strconv.Itoa(slices.Index(w.nodes, n)) }

// loginBreakably also returns a function that breaks all the client's links, as a change of network does.
func loginBreakably(w *world, user string) (c *client, breakLinks func()) {
	var links []transport.Conn
	dialer := func(n *node) transport.Dialer {
		return fixture.DialFunc(func() transport.Conn {
			link, _ := n.listener.Dialer().Dial() // the node is up
			links = append(links, link)
			return link
		})
	}
	c = w.newClient(user)
	c.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		i, err := strconv.Atoi(address)
		return []transport.Dialer{dialer(w.nodes[i])}, err
	})
	c.active = c.Connect(dialer(w.zone(east).node)) == nil
	w.until(user+" has a player", func() bool { return c.hero() != nil })
	return c, func() {
		for _, link := range links {
			link.Close(&transport.CloseError{Reason: transport.ErrNetwork})
		}
	}
}

// echo sends a note in each of some ticks, calls act before one of them, and checks that each comes back once.
func echo(w *world, c *client, at int, act func()) {
	w.t.Helper()
	c.notes = nil
	var sent []int
	for n := range 12 {
		if n == at {
			act()
		}
		require.NoError(w.t, c.Send(note{n}))
		sent = append(sent, n)
		w.step()
	}
	w.until("each note is back", func() bool { return len(c.notes) >= len(sent) || !c.active })
	require.NoError(w.t, c.err)
	require.Equal(w.t, sent, c.notes)
}

func TestAClientResumesInItsZoneAndAtEachStepOfACrossing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Server.ResumeWindow = 5 * time.Second }
		w.start(2)
		ann, breakLinks := loginBreakably(w, "ann")
		id := ann.hero().NetID()
		echo(w, ann, 3, breakLinks)
		assert.EqualValues(t, 1, w.zone(west).Stats().Resumes)
		for step := range 10 {
			w.play(time.Second) // a connection may resume once a second
			require.NoError(t, ann.Command(ann.hero(), walk{float64(110 - 20*(step%2))}))
			echo(w, ann, step, breakLinks)
			w.until("she has crossed", func() bool { return ann.transfers == step+1 })
			require.Equal(t, []identity.NetID{id}, running[*hero](w, []string{east, west}[step%2]))
		}
		assert.Zero(t, ann.disconnects+ann.despawns)
	})
}

func TestAClientResumesOnTheNodeThatADrainHasTakenItTo(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Server.ResumeWindow = 5 * time.Second }
		w.start(3)
		ann, breakLinks := loginBreakably(w, "ann")
		old := w.zone(west).node
		require.NoError(t, w.drain(t.Context(), old))
		w.stop(old)
		w.play(5 * tick)
		echo(w, ann, 3, breakLinks)
		assert.EqualValues(t, 1, w.zone(west).Stats().Resumes)
	})
}

// A drone is moved by its owner.
type drone struct {
	identity.Identity `sync:"client"`
	Aim               identity.Var[int32] `sync:"client"`
}

type stick struct{ X float64 }

func stride(h *hero, in stick, _ time.Duration) { _ = moveTo(h, h.Position().X+in.X) } // it is in range

func TestPredictionAndOwnersWritesGoOnOverABorderAndADrain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			netserver.Predict(z.Server, stride)
			z.OnJoin(func(c *netserver.Conn) error {
				d := &drone{}
				if err := z.Spawn(d); err != nil {
					return err
				}
				return z.AssignClientAuthority(d, c)
			})
		}
		w.start(3)
		ann, strides := w.newClient("ann"), 0
		netclient.Predict(ann.Client, stride, func(*hero) stick {
			if strides == 0 {
				return stick{}
			}
			strides--
			return stick{0.5}
		})
		netclient.OnCorrection(ann.Client, func(_ *hero, c netclient.Correction) { assert.Zero(t, c.Distance, fmt.Sprint(c.Cause)) })
		ann.dial(w.nodes[0])
		w.play(time.Second)
		d := slices.Collect(netclient.Objects[*drone](ann.Client))[0]
		run := func(transfers int, x float64) {
			for strides = 60; strides > 0; w.step() {
				d.Aim.Set(d.Aim.Get() + 1)
				require.NoError(t, moveTo(d, float64(d.Aim.Get())))
			}
			aim := d.Aim.Get()
			w.play(10 * tick)
			require.Equal(t, transfers, ann.transfers)
			assert.Equal(t, []any{x, aim}, []any{ann.hero().Position().X, d.Aim.Get()})
			change(w, east, ann.hero().NetID(), func(z *cluster.Zone, h *hero) error {
				o, _ := z.Spawned(d.NetID())
				assert.Equal(t, []any{x, aim, float64(aim)}, []any{h.Position().X, o.(*drone).Aim.Get(), o.(*drone).Position().X})
				return nil
			})
		}
		run(1, 120)
		old, result := w.zone(east).node, make(chan error, 1)
		go func() { result <- old.Drain(t.Context()) }()
		run(2, 150)
		require.NoError(t, w.await("Drain has returned", result))
	})
}
