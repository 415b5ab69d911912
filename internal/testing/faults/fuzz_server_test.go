package faults

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// FuzzServerInput sends a live server anything at all, from a client that owns an avatar.
// Nothing may panic, and another client has to stay in step. Bit i of ticks puts a tick after payload i.
func FuzzServerInput(f *testing.F) {
	up, _ := record(f)
	f.Add(joinPayloads(up...), uint64(0))
	f.Add(joinPayloads(up...), ^uint64(0))
	for _, payload := range up {
		f.Add(joinPayloads(payload), uint64(1))
	}
	f.Add(joinPayloads(call(wire.FormMessage, treeNumber, 0, packed(tree{})), up[len(up)/2], []byte{wire.InReady, 1}), uint64(1))
	f.Add(joinPayloads(call(wire.FormObject, sayNumber, 1, packed("")), move(3, 0, 1, 2, 3, 4)), uint64(0))

	f.Fuzz(func(t *testing.T, input []byte, ticks uint64) {
		s := newStage(t)
		g := s.joinRogue()
		for i, payload := range splitPayloads(input) {
			if g.send(payload); ticks>>i&1 != 0 {
				s.step()
			}
		}
		s.play(s.witness)
		require.Zero(t, s.Stats().Panics, &s.log)
		if g.err != nil {
			require.Contains(t, []transport.Reason{transport.ErrProtocol, transport.ErrTooLarge, transport.ErrTooFrequent}, s.end(g).Reason)
		}
		for a := range netserver.Objects[*avatar](s.Server) {
			require.True(t, inRange(a.Position()), a.Position())
			held, ok := s.witness.Spawned(a.NetID())
			if require.Equal(t, s.witness.conn.Sees(a), ok); ok {
				require.Less(t, identity.Of(held).Position().Sub(a.Position()).Len(), 0.018) // a quantum on each axis
				require.Equal(t, a.sharedFields(), held.(*avatar).sharedFields())
			}
		}
	})
}

func inRange(p identity.Vec3) bool {
	return p.Within(identity.Vec3{}, 2*identity.MaxCoordinate) // false for NaN
}

func (a *avatar) sharedFields() string {
	return fmt.Sprintln(a.Score.Get(), a.Aim.Get(), a.Stance.Get(), a.Motto.Get())
}
