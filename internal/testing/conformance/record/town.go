package record

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/conformance/driver"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// The workload town, as docs/performance.md has it.
const (
	townPlayers, townSide, townCell = 1000, 100, 50
	townRate, townWarmUp, townTicks = 30, 60, 300
	townPasses                      = 15
)

// A Town is what one player of the workload town receives.
type Town struct {
	Version         int          `json:"version"`
	WarmUp          []script.Hex `json:"warmUp"`
	Frames          []script.Hex `json:"frames"`
	Objects         int          `json:"objects"`
	Health          int          `json:"health"`
	GoNanosPerFrame int64        `json:"goNanosPerFrame"`
}

// NewTown plays the workload, and then times the Go client on it.
func NewTown() (*Town, error) {
	town := &Town{Version: script.Version, GoNanosPerFrame: math.MaxInt64}
	if err := town.play(); err != nil {
		return nil, err
	}
	for range townPasses {
		median, err := town.time()
		if err != nil {
			return nil, err
		}
		town.GoNanosPerFrame = min(town.GoNanosPerFrame, median.Nanoseconds())
	}
	return town, nil
}

// splitmix is the workloads' stream of random numbers.
type splitmix uint64

func (s *splitmix) next() float64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11) / (1 << 53)
}

func (town *Town) play() error {
	server, err := netserver.New(game.Schema, netserver.Config{Interest: interest.SpatialHash(townCell), TickRate: townRate, FixedRates: true})
	if err != nil {
		return err
	}
	defer server.Close()
	random, walkers, headings := splitmix(1), make([]game.Walker, townPlayers), make([]float64, townPlayers)
	for i := range walkers {
		w := &walkers[i]
		w.Health.Set(100)
		w.Name.Set(fmt.Sprint("e", i))
		at := identity.Vec3{X: random.next() * townSide, Z: random.next() * townSide}
		headings[i] = random.next() * 2 * math.Pi
		err = errors.Join(err, w.SetPosition(at), w.SetYaw(headings[i]), server.Spawn(w))
	}
	var conn *netserver.Conn
	server.OnConnect(func(c *netserver.Conn) {
		conn, err = c, errors.Join(err, server.AddPlayerForConnection(c, &walkers[0]))
	})
	near, far := memory.Pipe()
	server.AcceptConn(far)
	err = errors.Join(err, near.Send(transport.Reliable, raw("01 01 01 00 00 00")))
	for conn == nil && err == nil {
		err = errors.Join(server.Tick(nil), err)
	}
	var payloads []script.Hex
	for tick := 0; tick < townWarmUp+townTicks && err == nil; tick++ {
		for i := range walkers {
			err = errors.Join(err, stepWalker(&walkers[i], &headings[i], i+tick, &random))
		}
		err = errors.Join(err, server.Tick(nil))
		for p, ok, _ := near.Receive(); ok; p, ok, _ = near.Receive() {
			payloads = append(payloads, slices.Clone(p.Payload))
		}
	}
	if err != nil {
		return err
	}
	town.WarmUp, town.Frames = payloads[:len(payloads)-townTicks], payloads[len(payloads)-townTicks:]
	for o := range conn.Observing() {
		town.Objects, town.Health = town.Objects+1, town.Health+int(o.(*game.Walker).Health.Get())
	}
	return nil
}

func stepWalker(w *game.Walker, heading *float64, phase int, random *splitmix) error {
	if phase%90 == 0 {
		*heading = random.next() * 2 * math.Pi
	}
	free := w.Position().Add(identity.Vec3{X: math.Cos(*heading) * 5 / townRate, Z: math.Sin(*heading) * 5 / townRate})
	at := identity.Vec3{X: min(max(free.X, 0), townSide), Z: min(max(free.Z, 0), townSide)}
	if at != free {
		*heading += math.Pi
	}
	if phase%100 == 0 {
		w.Health.Set((w.Health.Get() + 99) % 100)
	}
	return errors.Join(w.SetPosition(at), w.SetYaw(*heading))
}

// A feeder is a link that holds one payload at a time.
type feeder struct {
	transport.Conn
	payload []byte
	now     time.Time
}

func (f *feeder) Dial() (transport.Conn, error) { return f, nil }

// Now is the clock that netclient follows.
func (f *feeder) Now() time.Time { return f.now }

func (f *feeder) Receive() (p transport.Packet, ok bool, err error) {
	p, f.payload = transport.Packet{Payload: f.payload, Arrived: f.now}, nil
	return p, p.Payload != nil, nil
}

// time returns the median time for a frame in one pass.
func (town *Town) time() (time.Duration, error) {
	client, err := netclient.New(game.Schema, netclient.Config{})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	link := &feeder{now: driver.Epoch}
	link.Conn, _ = memory.Pipe()
	err = client.Connect(link)
	var times []time.Duration
	for _, payload := range slices.Concat(town.WarmUp, town.Frames) {
		link.payload, link.now = payload, link.now.Add(time.Second/townRate)
		start := time.Now()
		err = errors.Join(err, client.Tick())
		times = append(times, time.Since(start))
	}
	objects, health := 0, 0
	for w := range netclient.Objects[*game.Walker](client) {
		objects, health = objects+1, health+int(w.Health.Get())
	}
	if err == nil && (objects != town.Objects || health != town.Health) {
		err = fmt.Errorf("the client has %d walkers with %d health, and the server %d with %d", objects, health, town.Objects, town.Health)
	}
	times = times[len(town.WarmUp):]
	slices.Sort(times)
	return times[len(times)/2], err
}
