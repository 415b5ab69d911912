package drawing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/netserver"
)

// compare has an owner move its hero and the server a thing, and reviews both as an observer draws them.
func compare(g *game, ownerSeat, observerSeat seat, length time.Duration) (owned, served review) {
	owner, observer, runner := g.join(ownerSeat), g.join(observerSeat), g.runner()
	owner.drive(owner.hero)
	g.run(3 * time.Second)
	first, second, before := observer.watch(owner.hero), observer.watch(runner), g.Stats()
	g.run(length)
	age := (copyOf(owner, owner.hero).Position().X - first.film[len(first.film)-1].position.X) / runSpeed
	after := g.Stats()
	g.t.Logf("the owner's: %v; %.0f ms behind its owner's screen; %.0f bytes a second up, %.0f down to each",
		first.review(), 1000*age, float64(after.BytesReceived-before.BytesReceived)/length.Seconds(), float64(after.BytesSent-before.BytesSent)/length.Seconds()/2)
	g.t.Logf("the server's: %v", second.review())
	return first.review(), second.review()
}

func TestAnOwnersSteadyMotionIsSteadyOnOtherScreens(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 30 * ms, 60 * ms, 90 * ms} {
		t.Run(fmt.Sprint(rtt), func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				owned, _ := compare(g, roundTrip(rtt), roundTrip(rtt), 10*time.Second)
				owned.requireSpeed(g.t, 0.95, 1.05)
			})
		})
	}
}

func TestAnOwnersJitterAndLossAreHidden(t *testing.T) {
	for name, link := range map[string]linkmodel.Config{
		"20 ms of jitter": {Latency: 50 * ms, Jitter: 20 * ms},
		"60 ms of jitter": {Latency: 50 * ms, Jitter: 60 * ms},
		"jitter, 2% loss": {Latency: 50 * ms, Jitter: 20 * ms, Loss: 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				other := link
				other.Seed = 1
				owned, served := compare(g, seat{link: link}, seat{link: other}, time.Minute)
				assert.GreaterOrEqual(g.t, owned.slowest, -0.15, "an object that stops is set back by up to a quantum")
				assert.LessOrEqual(g.t, owned.still, 2*served.still+owned.frames/500)
				assert.LessOrEqual(g.t, owned.uneven, 2*served.uneven+owned.frames/100)
			})
		})
	}
}
