package prediction

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

var games = flag.Uint64("games", 25, "how many random games to play")

// A brawl is a random game. Each input has a number in Z, so that a model can follow it.
type brawl struct {
	*game
	random  *rand.Rand
	players []*player
	carts   []*hero

	sampled  int
	sampler  map[int]*player
	lastRun  map[*hero]map[*player]int
	stepsNow map[*hero]int
	heard    map[*hero]int32 // a client's copy of Jumps, by its hooks alone
}

const numberUnit = 1.0 / (1 << 20)

func TestRandomGames(t *testing.T) {
	for seed := range fixture.FewerIfShort(*games) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := newBrawl(t, seed)
			for range 15 * rate {
				if b.random.IntN(6) == 0 {
					b.meddle()
				}
				b.tick()
			}
			b.calmDown()
		})
	}
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func newBrawl(t *testing.T, seed uint64) *brawl {
	r := rand.New(rand.NewPCG(seed, 13))
	b := &brawl{random: r, sampler: map[int]*player{}, lastRun: map[*hero]map[*player]int{}, stepsNow: map[*hero]int{}, heard: map[*hero]int32{}}
	b.game = newGame(t, netserver.Config{
		Workers: pick(r, 1, 3), ResumeWindow: pick(r, 0, time.Minute), SpawnsPerTick: pick(r, 0, 1), Budget: pick(r, 0, 0, 2000),
		Interest: pick(r, nil, interest.SpatialHash(8)), Rates: pick(r, nil, []netserver.Band{{Beyond: 3, Every: 4}}),
	})
	b.after = b.checkStep
	netserver.HandleCommand(b.Server, func(c *netserver.Conn, h *hero, s shot) error {
		number := int(s.From.Z)
		require.LessOrEqual(t, b.lastRun[h][b.sampler[number]], number, "a later input has overtaken a call")
		return nil
	})
	for i := range 3 {
		options := servertest.Options{Link: link(time.Duration(r.IntN(150))*ms, time.Duration(r.IntN(40))*ms, pick(r, 0, 0.05))}
		if options.Host = i == 2 && r.IntN(2) == 0; options.Host {
			options.Link = nil
		}
		options.Setup, options.Config.Timeline = b.followHooks, r.IntN(2) == 0
		p := b.join(options)
		p.sample = func() input {
			b.sampled++
			b.sampler[b.sampled] = p
			return input{X: 2*r.Float64() - 1, Z: float64(b.sampled) * numberUnit, Jump: r.IntN(10) == 0}
		}
		p.after = func(h *hero, in input) {
			if in.Jump {
				fixture.Must(t, p.Command(h, shot{identity.Vec3{Z: in.Z / numberUnit}}))
			}
		}
		b.players, b.carts = append(b.players, p), append(b.carts, fixture.SpawnAt(t, b.Server, new(hero), identity.Vec3{X: r.Float64()}))
	}
	return b
}

func (b *brawl) followHooks(c *netclient.Client) {
	netclient.OnSpawn(c, func(h *hero) {
		if b.Owner(h) == nil && !b.isServers(h) {
			b.heard[h] = h.Jumps.Get()
			netclient.OnChange(c, &h.Jumps, func(old, now int32) {
				require.Equal(b.t, b.heard[h], old, "a hook was left out, or ran twice")
				b.heard[h] = now
			})
		}
	})
}

func (b *brawl) isServers(h *hero) bool {
	o, _ := b.Spawned(h.NetID())
	return o == h || !h.IsSpawned()
}

// checkStep holds the server to each owner's own inputs, in their order and once each.
func (b *brawl) checkStep(h *hero, in input) {
	b.stepsNow[h]++
	number := int(in.Z / numberUnit)
	if number == 0 {
		return
	}
	p := b.sampler[number]
	if b.lastRun[h] == nil {
		b.lastRun[h] = map[*player]int{}
	}
	require.True(b.t, p.Conn == b.Owner(h) && number > b.lastRun[h][p], "input %d", number)
	b.lastRun[h][p] = number
}

func (b *brawl) tick() {
	clear(b.stepsNow)
	b.Step(1)
	for _, steps := range b.stepsNow {
		require.LessOrEqual(b.t, steps, 2)
	}
	for _, p := range b.players {
		require.NoError(b.t, p.Conn.Err(), b.log.String())
		require.NotContains(b.t, p.causes(), netclient.Mispredicted)
		for h := range netclient.Objects[*hero](p.Client.Client) {
			if heard, hooked := b.heard[h]; hooked && heard != h.Jumps.Get() {
				require.Equal(b.t, h.Jumps.Get(), heard, "the hooks are behind")
			}
		}
	}
}

func (b *brawl) meddle() {
	r := b.random
	p, i := pick(r, b.players...), r.IntN(len(b.carts))
	h, place := pick(r, p.hero, b.carts[i]), identity.Vec3{X: 30 * r.Float64(), Z: 30 * r.Float64()}
	var err error
	switch action := r.IntN(16); {
	case action == 0:
		h.Push.Set(place)
	case action == 1:
		err = pick(r, h.SetPosition, h.Teleport)(place)
	case action == 2:
		h.Jumps.Set(r.Int32N(100))
	case action == 3:
		err = b.RemoveClientAuthority(b.carts[i])
	case action <= 5:
		fixture.Must(b.t, b.RemoveClientAuthority(b.carts[i]), b.AssignClientAuthority(b.carts[i], p.Conn))
	case action == 6:
		fixture.Must(b.t, b.Destroy(b.carts[i]))
		b.carts[i] = fixture.SpawnAt(b.t, b.Server, new(hero), place)
	case action == 7:
		err = b.ChangeScene(p.Conn, pick(r, "cave", "town"))
	case action == 8:
		fixture.Must(b.t, b.SetClientNotReady(p.Conn), b.SetClientReady(p.Conn))
	case action == 9:
		p.hero = new(hero)
		err = b.ReplacePlayerForConnection(p.Conn, p.hero, netserver.DestroyPlayer)
	case action <= 11:
		p.Paused = r.IntN(4) == 0
	case p.Conn.IsHost():
	case action == 12:
		p.CutLink()
	default:
		p.RestoreLink()
	}
	fixture.Must(b.t, err)
}

func (b *brawl) calmDown() {
	for _, p := range b.players {
		if p.Paused, p.sample = false, nil; !p.Conn.IsHost() {
			p.RestoreLink()
		}
	}
	for range 8 * rate {
		b.tick()
	}
	for _, p := range b.players {
		require.NoError(b.t, p.Tick())
		for o := range p.Conn.Owned() {
			requireSame(b.t, o.(*hero), servertest.Copy(p.Client, o.(*hero)))
		}
		require.Positive(b.t, p.samples)
	}
}
