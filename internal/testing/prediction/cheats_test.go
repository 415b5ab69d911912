package prediction

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// A rogue has joined as a client does, and then sends payloads by hand.
type rogue struct {
	transport.Conn
	g    *game
	conn *netserver.Conn
	hero *hero
}

var layout = []wire.InputField{{Name: "X", Kind: wire.KindFloat32}, {Name: "Z", Kind: wire.KindFloat32}, {Name: "Jump", Kind: wire.KindBool}}

func (g *game) rogue(payloads ...[]byte) *rogue {
	r := &rogue{Conn: fixture.Pipe(g.Server), g: g}
	g.OnJoin(func(c *netserver.Conn) error {
		if r.conn == nil {
			r.conn, r.hero = c, c.Player().(*hero)
		}
		return nil
	})
	r.send(wire.Hello{Current: true}.Append(nil))
	g.Step(1)
	r.send([]byte{wire.InReady, 0})
	r.send(payloads...)
	g.Step(1)
	return r
}

func (g *game) predictingRogue() *rogue { return g.rogue(wire.AppendPredict(nil, 0, layout)) }

func (r *rogue) send(payloads ...[]byte) {
	for _, payload := range payloads {
		_ = r.Send(transport.Reliable, payload) // the server may have closed the link
	}
	r.Flush()
}

func inputX(id identity.NetID, x float64) []byte {
	values := binary.LittleEndian.AppendUint32([]byte{1}, math.Float32bits(float32(x)))
	return wire.ObjectInput{ID: uint64(id), Values: values}.Append([]byte{wire.InInput})
}

func (r *rogue) walk(inputs int) {
	for range inputs {
		r.send(inputX(r.hero.NetID(), 1))
	}
}

func TestAClientThatSendsFasterGainsNoSpeed(t *testing.T) {
	for _, perTick := range []int{1, 2, 25} {
		g := newGame(t, netserver.Config{})
		r := g.predictingRogue()
		for i := range 10 * rate {
			r.walk(perTick)
			g.Step(1)
			require.InDelta(t, float64(i+1)*stride, r.hero.Position().X, 1e-4)
		}
		require.NoError(t, r.conn.Err())
		g.Step(2 * rate)
		assert.LessOrEqual(t, r.hero.Position().X, (10*rate+rate+1)*stride, "at most a second of them wait")
	}
}

func TestAClientThatSavesUpItsInputsNeverGetsAhead(t *testing.T) {
	for _, every := range []int{5, 29, 31, 100} {
		g := newGame(t, netserver.Config{})
		r := g.predictingRogue()
		for i := range 20 * rate {
			if i%every == 0 {
				r.walk(3 * every)
			}
			g.Step(1)
			require.LessOrEqual(t, r.hero.Position().X, float64(i+1)*stride+1e-4)
		}
	}
}

func TestAClientThatSendsSlowerCannotSlowDownItsSteps(t *testing.T) {
	for _, every := range []int{2, 29, 1000} {
		g := newGame(t, netserver.Config{})
		r := g.predictingRogue()
		for i := range 20 * rate {
			if i%every == every-1 {
				r.walk(1)
			}
			g.Step(1)
			if i > 2*rate {
				require.GreaterOrEqual(t, g.steps, i-2*rate, "every %d", every)
			}
		}
	}
}

func TestAnInputMovesOnlyWhatItsSenderOwnsAndOnlyOnce(t *testing.T) {
	g := newGame(t, netserver.Config{})
	victim, r := g.remote(), g.predictingRogue()
	own := inputX(r.hero.NetID(), 1)
	r.send(bytes.Join([][]byte{inputX(victim.hero.NetID(), 1), own[1:], own[1:], inputX(999, 1)[1:]}, nil))
	g.Step(3)
	assert.Zero(t, victim.hero.Position())
	assert.InDelta(t, stride, r.hero.Position().X, 1e-6)
}

func TestAFloodOfInputsEndsTheConnection(t *testing.T) {
	g := newGame(t, netserver.Config{})
	r := g.predictingRogue()
	r.walk(20000)
	g.Step(2 * rate)
	assert.ErrorIs(t, r.conn.Err(), transport.ErrTooFrequent)
}

func TestBadPayloadsEndTheConnection(t *testing.T) {
	predict := wire.AppendPredict(nil, 0, layout)
	raw := func(values ...byte) []byte {
		return wire.ObjectInput{ID: 1, Values: values}.Append([]byte{wire.InInput})
	}
	for text, payloads := range map[string][][]byte{
		"X is NaN":               {predict, inputX(1, math.NaN())},
		"X is -Inf":              {predict, inputX(1, math.Inf(-1))},
		"more than its 3 fields": {predict, raw(8)},
		"left over":              {predict, raw(4, 0)},
		"ends too soon":          {predict, raw(1, 0)},
		"over 64 objects":        {predict, append([]byte{wire.InInput}, bytes.Repeat([]byte{1, 0}, 65)...)},
		"predicts nothing":       {inputX(1, 1)},
		"predicts hero twice":    {predict, predict},
		"a predicted type is 2":  {wire.AppendPredict(nil, 2, layout)},
		"must be below 65":       {wire.AppendPredict(nil, 0, make([]wire.InputField, 65))},
		"a field of string":      {wire.AppendPredict(nil, 0, []wire.InputField{{Name: "X", Kind: wire.KindString}})},
		"input.X is float32 on the server but bool on the client": {wire.AppendPredict(nil, 0, []wire.InputField{{Name: "X", Kind: wire.KindBool}})},
	} {
		g := newGame(t, netserver.Config{})
		r := g.rogue(payloads[0])
		r.send(payloads[1:]...)
		g.Step(2)
		assert.ErrorContains(t, r.conn.Err(), text)
		assert.Zero(t, g.steps)
	}
}

func TestInputsAreMatchedByName(t *testing.T) {
	type older struct {
		Crouch bool
		Item   int16
		Z      float32
	}
	g := newGame(t, netserver.Config{})
	c, err := g.JoinWith(servertest.Options{Link: link(0, 0, 0), Setup: func(c *netclient.Client) {
		netclient.Predict(c, func(*hero, older, time.Duration) {}, func(*hero) older { return older{true, -300, 0.5} })
	}})
	require.NoError(t, err)
	var got input
	g.after = func(_ *hero, in input) { got = in }
	g.Step(5)
	require.NoError(t, c.Tick())
	assert.Equal(t, input{Z: 0.5}, got)
}

func TestAReleasedPeerDoesWithoutPrediction(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	c := fixture.Connect(t, newSchema(t), netclient.Config{}, fixture.DialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(g.Server)) }))
	netclient.Predict(c, new(side).step, func(*hero) input { t.Error("it samples"); return input{} })
	p.sample = wander(1)
	g.Update = func(time.Duration) { require.NoError(t, c.Tick()) }
	g.Step(2 * rate)
	g.rest(p)
	seen, ok := identity.RefTo(p.hero).Get(c)
	require.True(t, ok)
	assert.InDelta(t, 0, seen.Position().Sub(p.hero.Position()).Len(), 0.02)
	assert.Equal(t, p.hero.Jumps.Get(), seen.Jumps.Get())
}

// FuzzInputs sends a server anything from a client that predicts.
func FuzzInputs(f *testing.F) {
	f.Add(inputX(1, 1), []byte{wire.InInput}, wire.AppendPredict(nil, 1, layout), uint8(0))
	f.Add(inputX(1, -3e38), inputX(2, 1), inputX(1, 1), uint8(40))
	f.Fuzz(func(t *testing.T, a, b, c []byte, pause uint8) {
		g := newGame(t, netserver.Config{})
		r := g.predictingRogue()
		start := g.TickNumber()
		g.after = func(_ *hero, in input) { require.False(t, math.IsNaN(in.X*0+in.Z*0), in) }
		r.send(a, b)
		g.Step(int(pause))
		r.send(c, a)
		g.Step(3)
		require.Zero(t, g.Stats().Panics, g.log.String())
		require.LessOrEqual(t, uint64(g.steps), g.TickNumber()-start)
	})
}

// A meddler is a client's link that can be given a frame to deliver.
type meddler struct {
	transport.Conn
	frames [][]byte
}

func (m *meddler) Receive() (transport.Packet, bool, error) {
	if len(m.frames) == 0 {
		return m.Conn.Receive()
	}
	payload := m.frames[0]
	m.frames = m.frames[1:]
	return transport.Packet{Payload: payload}, true, nil
}

// meddle gives a client that predicts object 1 frames with these sections of prediction, and returns what Tick does.
func meddle(t *testing.T, sections ...[]byte) error {
	g := newGame(t, netserver.Config{})
	m := &meddler{Conn: fixture.Pipe(g.Server)}
	c := fixture.Connect(t, newSchema(t), netclient.Config{}, fixture.DialFunc(func() transport.Conn { return m }))
	netclient.Predict(c, new(side).step, func(*hero) input { return input{X: 1} })
	for range 5 {
		g.Step(1)
		require.NoError(t, c.Tick())
	}
	for _, section := range sections {
		m.frames = append(m.frames, wire.AppendBytes([]byte{wire.OutFrame, 0, wire.SectionPrediction}, section))
	}
	err := c.Tick()
	if err == nil {
		at, _ := c.Interpolated(c.LocalPlayer())
		require.False(t, math.IsNaN(at.Len()))
	}
	return err
}

func TestAClientRefusesBadNews(t *testing.T) {
	require.NoError(t, meddle(t, []byte{2, 0, 1, 0, 0}))
	for text, section := range map[string][]byte{
		"has consumed 60 inputs": {120, 0},
		"cannot predict":         {0, 0, 9, 0, 0},
		"out of range":           wire.AppendFloat64([]byte{0, 0, 1, 0, 1}, math.NaN()),
		"ends too soon":          {0, 0, 1, 0, 1, 2},
		"over 64 objects":        append([]byte{0, 0}, bytes.Repeat([]byte{1, 0, 0}, 65)...),
	} {
		assert.ErrorContains(t, meddle(t, section), text)
	}
}

func FuzzNews(f *testing.F) {
	f.Add([]byte{2, 0, 1, 0, 0}, []byte{1, 0xff, 0x7f})
	f.Add(wire.AppendFloat64([]byte{0, 5, 1, 7, 0x91}, 3, 0.6, 0.8), []byte{0, 0, 1, 0, 0, 1, 4, 0})
	f.Fuzz(func(t *testing.T, first, second []byte) { _ = meddle(t, first, second) })
}
