package transfers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// shareCart puts one cart, with one netId, on both servers, which drive it alike.
func shareCart(t *testing.T, a, b *zone) identity.NetID {
	ours, started := fixtureCart(t, a), a.world.now
	h, _ := probe.Of(a.Server).Objects.Find(ours)
	snapshot, err := probe.Of(a.Server).Saves.Capture([]int32{h}, save.Selection{Transient: true})
	require.NoError(t, err)
	batch, err := probe.Of(b.Server).Saves.Prepare(snapshot, save.Options{})
	require.NoError(t, err)
	require.NoError(t, probe.Of(b.Server).Saves.Commit(batch, 0))
	for z, c := range map[*zone]*cart{a: ours, b: batch.Objects[0].(*cart)} {
		z.update = func() { _ = c.SetPosition(identity.Vec3{X: speed * a.world.now.Sub(started).Seconds()}) }
	}
	return ours.NetID()
}

// A path notes how far something moves in each of a client's frames, of which there are two a tick.
type path struct {
	last, least, most float64
	started           bool
	still, longest    int // frames in a row
}

func (p *path) add(x float64) {
	step := (x - p.last) / (stride / 2)
	if p.last = x; !p.started {
		p.started, p.least, p.most = true, 1, 1
		return
	}
	if p.least, p.most = min(p.least, step), max(p.most, step); step > 0.01 {
		p.still = -1
	}
	p.still++
	p.longest = max(p.longest, p.still)
}

func TestThePictureCarriesOn(t *testing.T) {
	for _, timeline := range []bool{false, true} {
		for _, hops := range []int{0, 2} { // the ticks that a message takes between the servers
			t.Run(fmt.Sprint("timeline ", timeline, ", hops ", hops), func(t *testing.T) { testPicture(t, timeline, hops) })
		}
	}
}

func testPicture(t *testing.T, timeline bool, hops int) {
	w := newWorld(t)
	a, b := w.addZone(zoneOptions{age: 3000, history: true}), w.addZone(zoneOptions{})
	id := shareCart(t, a, b)
	p := w.newPlayer(netclient.Config{Timeline: timeline}, steady).join(a)
	p.input.X = 1
	w.each = append(w.each, func() { _ = p.pet.SetPosition(p.pet.Position().Add(identity.Vec3{X: stride})) })
	w.step(3 * rate)
	shared, _ := p.Spawned(id)
	var cartPath, heroPath, petPath, clock path
	delay, worstDelay := p.InterpolationDelay(), time.Duration(0)
	p.corrections, p.drawn = nil, func() {
		for o, path := range map[identity.Object]*path{shared: &cartPath, p.hero: &heroPath} {
			at, _ := p.Interpolated(o)
			path.add(at.X)
		}
		petPath.add(p.pet.Position().X)
		present := map[bool]*zone{false: a, true: b}[p.transfers == 1]
		clock.add(speed * (p.ServerTime() - present.Time() + a.Time()).Seconds())
		worstDelay = max(worstDelay, p.InterpolationDelay())
	}

	var slow post
	w.each = append(w.each, slow.step)
	later := func(f func()) { slow.parcels = append(slow.parcels, parcel{slow.now + hops, f}) }
	to := b.to()
	if hops > 0 {
		to.Send = func(message []byte, reply func([]byte)) error {
			later(func() { _ = b.ReceiveTransfer(message, func(answer []byte) { later(func() { reply(answer) }) }) })
			return nil
		}
	}
	require.NoError(t, w.finish(a.send(to)))
	w.step(2 * rate)

	t.Logf("cart %+v, hero %+v, clock %+v, delay %v up to %v", cartPath, heroPath, clock, delay, worstDelay)
	assert.Equal(t, []string{"transfer"}, p.events, "every struct is kept")
	assert.Empty(t, p.corrections)
	assert.GreaterOrEqual(t, min(cartPath.least, petPath.least), -0.01, "nothing goes back")
	assert.Less(t, cartPath.most, 1.6, "or jumps")
	assert.LessOrEqual(t, cartPath.longest, 2*(1+3*hops))
	assert.InDelta(t, 1, heroPath.least, 0.3)
	assert.InDelta(t, 1, heroPath.most, 0.3)
	assert.InDelta(t, 1, clock.least, 0.1, "ServerTime moves only by the difference between the servers")
	assert.InDelta(t, 1, clock.most, 0.1)
	assert.InDelta(t, delay, p.InterpolationDelay(), float64(5*ms))
	assert.InDelta(t, b.TickNumber(), p.TickNumber(), 3)
	assert.InDelta(t, a.conn.RTT(), b.conn.RTT(), float64(tick))
	assert.InDelta(t, p.pet.Position().X, mustPet(t, b, b.hero()).Position().X, 4*stride)
}

func TestPredictionCarriesOnThroughAThaw(t *testing.T) {
	var quick zoneOptions
	quick.Limits.TransferTimeout = 700 * ms
	w, a, b, p := twoZones(t, quick, zoneOptions{})
	id := shareCart(t, a, b)
	p.input.X = 1
	w.step(3 * rate)
	shared, _ := p.Spawned(id)
	var cartPath path
	p.drawn = func() {
		at, _ := p.Interpolated(shared)
		cartPath.add(at.X)
	}
	require.Error(t, w.finish(a.send(blocking(b, transfer.Prepare, false).to())))
	assert.Equal(t, []string{"despawn, frozen true", "spawn"}, a.events)
	assert.Empty(t, p.corrections)
	assert.Less(t, cartPath.most, 1.8)
	assert.InDelta(t, p.hero.Position().X, a.hero().Position().X, 6*stride, "the steps are made up")
}

func TestATeleportOnArrivalDoesNotSlide(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	wagon, far := fixtureCart(t, a), identity.Vec3{X: 500}
	require.NoError(t, a.AssignClientAuthority(wagon, a.conn))
	w.step(rate)
	b.OnArrive(func(*netserver.Conn) {
		for o := range netserver.Objects[identity.Object](b.Server) {
			require.NoError(t, identity.Of(o).Teleport(far))
		}
	})
	p.drawn = func() {
		for o := range netclient.Objects[identity.Object](p.Client) {
			at, _ := p.Interpolated(o)
			require.Contains(t, []identity.Vec3{{}, far}, at, "a %T", o)
		}
	}
	require.NoError(t, w.finish(a.send(b.to())))
	for o := range netclient.Objects[identity.Object](p.Client) {
		assert.Equal(t, far, identity.Of(o).Position())
	}
	assert.Equal(t, []netclient.Correction{{Cause: netclient.Teleported, Distance: 500}}, p.corrections)
}

func TestRewindGoesByTheTargetsTicks(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{history: true}, zoneOptions{history: true})
	var lags []time.Duration
	for _, z := range w.zones {
		netserver.Handle(z.Server, func(c *netserver.Conn, _ wave) error { lags = append(lags, c.Rewind().Age()); return nil })
	}
	w.each = append(w.each, func() { _ = p.Send(wave{}) })
	require.NoError(t, w.finish(a.send(b.to())))
	assert.InDelta(t, lags[0], lags[len(lags)-1], float64(5*ms))
}
