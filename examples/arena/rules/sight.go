package rules

import (
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

// fog is all there is to the fog of war: a team sees whatever is near one of its look-outs and
// not behind a rock.
func fog() interest.Manager {
	return interest.SharedVision(interest.All(
		interest.Distance(game.Sight),
		interest.FuncWith(interest.Traits{Pure: true}, func(viewer, object *identity.Identity) bool {
			return game.Clear(viewer.Position(), object.Position())
		}),
	))
}

// A team is split into squads, in the order of joining.
const (
	squadSize = 32
	maxSquads = MaxPlayers/2/squadSize + 1
)

// The groups that needed tells apart. Each squad is a group too.
var (
	shots    = interest.Key{X: 1}
	fixtures = interest.Key{X: 2}
)

func squad(team identity.Team, number int) interest.Key {
	return interest.Key{X: int64(number), Y: int64(team)}
}

// needed leaves out what a headless client can do without: shots, and all players but the enemy
// squad that has its own number.
func needed() interest.Manager {
	group := func(o *identity.Identity) interest.Key {
		switch o := o.Object().(type) {
		case *game.Shot:
			return shots
		case *game.Player:
			return squad(o.Team(), o.Squad)
		}
		return fixtures
	}
	return interest.Groups(group, func(keys []interest.Key, viewer *identity.Identity) []interest.Key {
		if p, ok := viewer.Object().(*game.Player); ok && p.Headless {
			return append(keys, fixtures, squad(game.Blue+game.Red-p.Team(), p.Squad))
		}
		for number := range maxSquads {
			keys = append(keys, squad(game.Blue, number), squad(game.Red, number))
		}
		return append(keys, fixtures, shots)
	})
}

func goHeadless(_ *netserver.Conn, p *game.Player, _ game.Headless) error {
	p.Headless = true
	p.Invalidate() // interest does not notice a plain field
	return nil
}
