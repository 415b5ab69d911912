package rules

import (
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
)

// pause is how long the winning score stands, with no crown on the field.
const pause = 5 * time.Second

var teamNames = map[identity.Team]string{game.Blue: "Blue", game.Red: "Red"}

func (m *Match) playRound() {
	if m.crown.IsSpawned() {
		m.moveCrown()
	} else if m.srv.Time() >= m.nextRound {
		for _, base := range m.bases {
			base.Score.Set(0)
		}
		must(m.srv.Spawn(m.crown), m.srv.Broadcast(game.Line{Text: "A new round begins", Headline: true}))
	}
}

func (m *Match) moveCrown() {
	carrier, ok := m.crown.Carrier.Get().Get(m.srv)
	switch {
	case !ok || !carrier.Alive():
		m.handCrown(m.playerAt(m.crown.Position()))
	case carrier.Position().Within(game.Home(carrier.Team()), game.BaseRadius):
		carrier.Speed.Set(walkSpeed)
		m.handCrown(nil)
		must(m.crown.Teleport(identity.Vec3{}))
		m.score(carrier)
	default:
		must(m.crown.SetPosition(carrier.Position()))
	}
}

// handCrown gives the crown to p, or leaves it lying if p is nil.
func (m *Match) handCrown(p *game.Player) {
	if p == nil {
		m.crown.Carrier.Set(0)
		m.crown.SetTeam(identity.NoTeam)
		return
	}
	p.Speed.Set(carrySpeed)
	m.crown.Carrier.Set(identity.RefTo(p))
	m.crown.SetTeam(p.Team())
}

func (m *Match) score(p *game.Player) {
	score, news := &m.bases[p.Team()].Score, p.Name.Get()+" brought the crown home"
	if score.Set(score.Get() + 1); score.Get() == game.CrownsToWin {
		news = teamNames[p.Team()] + " wins the round!"
		m.nextRound = m.srv.Time() + pause
		must(m.srv.Unspawn(m.crown))
	}
	must(m.srv.Broadcast(game.Line{Team: p.Team(), Text: news, Headline: true}))
}
