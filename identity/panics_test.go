package identity_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// A fuse cannot be encoded if it is negative, or equals blownFuse.
type fuse struct{ N int8 }

var blownFuse int8 = -1

func (f fuse) MarshalBinary() ([]byte, error) {
	if f.N < 0 || f.N == blownFuse {
		panic("blown")
	}
	return []byte{byte(f.N)}, nil
}

func (f *fuse) UnmarshalBinary(b []byte) error {
	f.N = int8(b[0])
	return nil
}

func TestAMarshallersPanicIsAnError(t *testing.T) {
	type box = Holder[identity.Var[fuse]]
	schema := message.NewSchema()
	require.NoError(t, identity.Register[box](schema, "box"))
	require.NoError(t, message.Register[fuse](schema, "fuse"))
	w, o := servertest.New(t, schema, netserver.Config{}), &box{}
	w.OnJoin(func(c *netserver.Conn) error { return w.AddPlayerForConnection(c, &box{}) })
	early := w.Join()

	o.Field.Set(fuse{-1})
	for _, err := range []error{w.Spawn(o), w.Send(early.Conn, fuse{-1}), early.Send(fuse{-1})} {
		assert.ErrorContains(t, err, "encoding identity_test.fuse panicked: blown (in identity_test.fuse.MarshalBinary at panics_test.go:")
	}
	o.Field.Set(fuse{1})
	require.NoError(t, w.Spawn(o))
	w.Step(1)

	o.Field.Set(fuse{-1})
	for _, c := range []*servertest.Client{early, w.Join()} {
		assert.Equal(t, fuse{1}, servertest.Copy(c, o).Field.Get())
	}
}

func TestAHooksPanicSparesTheOtherHooks(t *testing.T) {
	o := &Holder[number]{}
	s := newStage(t, o)
	c := s.Join()
	var server, client []int
	netserver.OnChange(s.Server, &o.Field, func(_, now int) {
		if now == 1 {
			o.Field.Set(2)
			panic("server")
		}
	})
	netserver.OnChange(s.Server, &o.Field, func(_, now int) { server = append(server, now) })
	netclient.OnChange(c.Client, &servertest.Copy(c, o).Field, func(_, _ int) { panic("client") })
	netclient.OnChange(c.Client, &servertest.Copy(c, o).Field, func(_, now int) { client = append(client, now) })

	assert.PanicsWithValue(t, "server", func() { o.Field.Set(1) })
	o.Field.Set(3)
	assert.Equal(t, []int{1, 2, 3}, server)
	assert.PanicsWithValue(t, "client", func() { s.Step(1) })
	assert.Equal(t, []int{3}, client)
}

func TestItemsThatCanNoLongerBeEncodedStillReachNewcomers(t *testing.T) {
	type boxes struct {
		identity.Identity
		List identity.List[fuse]
		Set  identity.Set[fuse]
	}
	o := &boxes{}
	s := newStage(t, o)
	o.List.Append(fuse{1}, fuse{2})
	o.Set.Add(fuse{1})
	assert.Panics(t, func() { o.List.Set(0, fuse{-1}) })
	assert.Panics(t, func() { o.List.Append(fuse{-1}) })
	assert.Panics(t, func() { o.Set.Add(fuse{-1}) })

	blownFuse = 1
	defer func() { blownFuse = -1 }()
	for _, held := range []*boxes{o, servertest.Copy(s.Join(), o)} {
		assert.Equal(t, []fuse{{1}, {2}}, slices.Collect(held.List.Values()))
		assert.Equal(t, []fuse{{1}}, slices.Collect(held.Set.All()))
	}
}

func TestAHooksPanicDoesNotCutAnEditShort(t *testing.T) {
	o := &chest{}
	s := newStage(t, o)
	c := s.Join()
	var heard []string
	hook := func(e identity.Edit[int, int]) {
		if heard = append(heard, fmt.Sprint(e.Op, e.Key)); len(heard) == 1 {
			panic("first")
		}
	}
	o.Map.Set(0, 0)
	o.Map.Set(1, 0)
	netserver.OnEdit(s.Server, &o.List, hook)
	netserver.OnEdit(s.Server, &o.Map, hook)
	for _, step := range []struct {
		edit func()
		want []string
	}{
		{func() { o.List.Append(7, 8) }, []string{"added 0", "added 1"}},
		{o.List.Clear, []string{"removed 1", "removed 0"}},
		{o.Map.Clear, []string{"removed 0", "removed 1"}},
	} {
		heard = nil
		assert.PanicsWithValue(t, "first", step.edit)
		assert.Equal(t, step.want, heard)
		s.Step(1)
		assert.Equal(t, manifestOf(o), manifestOf(servertest.Copy(c, o)))
	}
}
