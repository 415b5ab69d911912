package main

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

type shot struct {
	Angle  float32
	Weapon int32
}

func schemaWithShot(b *testing.B) *message.Schema {
	schema := message.NewSchema()
	require.NoError(b, errors.Join(workload.Register(schema), message.Register[shot](schema, "shot")))
	return schema
}

// BenchmarkCommand is one command from the client's call to the server's handler, in ticks of 30.
func BenchmarkCommand(b *testing.B) {
	schema := schemaWithShot(b)
	server, err := netserver.New(schema, netserver.Config{Limits: netserver.Limits{InputRate: 1 << 24, InputByteRate: 1 << 28}})
	require.NoError(b, err)
	defer server.Close()
	server.OnJoin(func(c *netserver.Conn) error { return server.AddPlayerForConnection(c, &workload.Entity{}) })
	sent, handled := 0, 0
	netserver.HandleCommand(server, func(*netserver.Conn, *workload.Entity, shot) error { handled++; return nil })
	// A plain pipe, since servertest's simulated link costs more than a command does.
	client, err := connect(server, schema, &clientEnd{now: new(time.Now())}, func(c transport.Conn) transport.Conn { return c })
	require.NoError(b, err)
	tick := func() {
		if err := errors.Join(client.Tick(), server.Tick(nil)); err != nil {
			b.Fatal(err)
		}
	}
	for client.LocalPlayer() == nil {
		tick()
	}
	player, m := client.LocalPlayer(), &shot{Angle: 1, Weapon: 2}
	b.ReportAllocs()
	for b.Loop() {
		if err := client.Command(player, m); err != nil {
			b.Fatal(err)
		}
		if sent++; sent%30 == 0 {
			tick()
		}
	}
	tick()
	require.Equal(b, sent, handled)
}

// BenchmarkRPCTo1000Observers is a whole tick with one RPC in it, beside one with none.
func BenchmarkRPCTo1000Observers(b *testing.B) {
	schema := schemaWithShot(b)
	w := servertest.New(b, schema, netserver.Config{})
	w.OnJoin(func(c *netserver.Conn) error { return w.AddPlayerForConnection(c, &workload.Entity{}) })
	script, err := recordJoin(schema)
	require.NoError(b, err)
	for range 1000 {
		w.AcceptConn(&counter{script: script})
	}
	boss := &workload.Entity{}
	require.NoError(b, w.Spawn(boss))
	w.Step(2)
	b.Run("empty_tick", func(b *testing.B) {
		for b.Loop() {
			w.Step(1)
		}
	})
	b.Run("tick_with_rpc", func(b *testing.B) {
		b.ReportAllocs()
		for m := (&shot{Angle: 1, Weapon: 2}); b.Loop(); w.Step(1) {
			if err := w.RPC(boss, m); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// A tape keeps what a server sends, and plays it back a payload at a time.
type tape struct {
	counter
	payloads [][]byte
}

func (t *tape) Send(_ transport.Channel, payload []byte) error {
	t.payloads = append(t.payloads, bytes.Clone(payload))
	return nil
}

// BenchmarkClientFrame is one client's Tick applying one frame of a world, with grid interest.
func BenchmarkClientFrame(b *testing.B) {
	for _, world := range []string{"field", "weave", "town"} {
		b.Run(world, func(b *testing.B) {
			setups, err := combine(setup{workers: 1}, world, "grid")
			require.NoError(b, err)
			st, err := newStage(setups[0])
			require.NoError(b, err)
			defer st.server.Close()
			var recording tape
			recording.script, err = recordJoin(st.schema)
			require.NoError(b, err)
			st.server.AcceptConn(&recording)
			for range warmup + 300 {
				step(b, st)
			}

			var link *counter
			var client *netclient.Client
			var frames [][]byte
			b.ReportAllocs()
			for b.Loop() {
				if len(frames) == 0 {
					b.StopTimer()
					link, frames = &counter{script: recording.payloads[:warmup]}, recording.payloads[warmup:]
					client, err = netclient.New(st.schema, netclient.Config{})
					require.NoError(b, err)
					require.NoError(b, errors.Join(client.Connect(dialer(func() transport.Conn { return link })), client.Tick()))
					b.StartTimer()
				}
				link.script, frames = frames[:1], frames[1:]
				if err := client.Tick(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// Benchmark200Servers is one tick of each of 200 servers, with ten players and 90 other objects each.
func Benchmark200Servers(b *testing.B) {
	room := setup{spec: workload.Spec{Players: 10, Others: 90, Side: 100, MoveEvery: 2}, strategy: strategies[0], workers: 1}
	stages := make([]*stage, 200)
	empty := liveHeap()
	for i := range stages {
		st, err := newStage(room)
		require.NoError(b, err)
		defer st.server.Close()
		require.NoError(b, st.admit())
		for range warmup {
			step(b, st)
		}
		stages[i] = st
	}
	each := (liveHeap() - empty) / uint64(len(stages))
	b.ReportAllocs()
	for b.Loop() {
		for _, st := range stages {
			step(b, st)
		}
	}
	b.ReportMetric(float64(each)/1000, "kB/server")
}
