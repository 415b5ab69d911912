package netclient_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

// relate gives a client three objects, whose aliases are their netIds less one, and then a frame
// for each of some private sections. It draws them all after each.
func relate(t *testing.T, timeline bool, sections ...[]byte) error {
	c, link := joinScripted(t, netclient.Config{Timeline: timeline})
	link.script = [][]byte{{wire.OutFrame, 0, wire.SectionSpawns, 8, 1, 2, 0, 0, 2, 2, 0, 0}}
	require.NoError(t, c.Tick())
	for _, section := range append(sections, nil, nil, nil) {
		link.script = [][]byte{wire.PrefixLength(append([]byte{wire.OutFrame, 0, wire.SectionPrivate}, section...), 3)}
		link.now = link.now.Add(time.Second / 30)
		if err := c.Tick(); err != nil {
			return err
		}
		for o := range netclient.Objects[identity.Object](c) {
			c.Interpolated(o)
		}
	}
	return nil
}

func attach(child int32, parent uint64) []byte {
	return wire.Link{Parent: parent}.Append(nil, child-1, new(wire.Motion), wire.Turn{}, 0)
}

func TestABadRelationEndsTheConnection(t *testing.T) {
	for _, timeline := range []bool{false, true} {
		require.NoError(t, relate(t, timeline, attach(2, 3), slices.Concat(attach(3, 2), attach(2, 1))), "a cycle within a frame is none")
		for cause, section := range map[string][]byte{
			"is in a cycle":            slices.Concat(attach(2, 3), attach(3, 2)),
			"be attached to object 2":  attach(2, 2),
			"be attached to object 9":  attach(2, 9),
			"unknown parts":            {0, wire.MaskExtras, wire.ExtraRelation, 0x40},
			"has the number NaN":       wire.AppendRebase(nil, 0, &wire.Rebase{Position: [3]float64{math.NaN()}}),
			"a quaternion of length 0": wire.AppendRebase(nil, 0, &wire.Rebase{Quaternion: true}),
		} {
			err := relate(t, timeline, section)
			require.ErrorIs(t, err, transport.ErrProtocol)
			require.ErrorContains(t, err, cause)
		}
	}
}

func FuzzRelations(f *testing.F) {
	f.Add(false, attach(1, 2), wire.AppendRebase(attach(1, 3), 0, &wire.Rebase{Sequence: 3}))
	f.Add(true, slices.Concat(attach(2, 3), attach(1, 2)), wire.AppendSpin(attach(3, 1), 1, &wire.Motion{V: [3]int32{9, 9, 9}}, 0))
	f.Fuzz(func(t *testing.T, timeline bool, first, second []byte) { _ = relate(t, timeline, first, second) })
}
