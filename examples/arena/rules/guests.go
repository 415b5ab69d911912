package rules

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

// The codes with which the arena turns a client away.
const (
	badName int32 = iota + 1
	badInput
)

// A guest is a connection's session.
type guest struct {
	name string // the one that it asked for
	key  string // or empty
	chat *rate.Limiter
}

// checkName admits anybody whose credentials start with a line that will do as a name.
func checkName(_ context.Context, login netserver.Login) (any, error) {
	name, key, _ := strings.Cut(string(login.Credentials), "\n")
	name, err := clean(name, game.MaxName)
	if err != nil {
		return nil, netserver.Refuse(badName, "Your name "+err.Error()+".")
	}
	return &guest{name: name, key: key, chat: rate.NewLimiter(rate.Every(time.Second), 5)}, nil
}

func (m *Match) welcomeGuests() {
	m.srv.OnJoin(m.join)
	m.srv.OnInterrupt(func(c *netserver.Conn, _ error) {
		if p, ok := c.Player().(*game.Player); ok {
			p.Input = game.Input{Aim: p.Input.Aim} // or it would walk and fire until the client is back
		}
	})
	m.srv.OnDisconnect(func(c *netserver.Conn, _ error) {
		if p, ok := c.Player().(*game.Player); ok { // it has none if it was taken over
			delete(m.names, nameKey(p.Name.Get()))
			delete(m.byKey, c.Session().(*guest).key)
		}
	})
}

// join gives a guest the player that has its key, or else a new one. The key lets a page that was
// reloaded during an outage, or that has switched prediction, keep its place and its name.
func (m *Match) join(c *netserver.Conn) error {
	g := c.Session().(*guest)
	p, returning := m.byKey[g.key]
	if returning {
		g.chat = m.srv.Owner(p).Session().(*guest).chat
	} else {
		team, size := m.smallerTeam()
		p = &game.Player{Squad: size / squadSize}
		p.SetTeam(team)
		revive(p)
	}
	if err := m.srv.TakeOverPlayer(c, p); err != nil {
		return err
	}
	p.Predicts, p.Headless, p.Input = false, false, game.Input{Aim: p.Input.Aim}
	p.Invalidate()
	if g.key != "" {
		m.byKey[g.key] = p
	}

	old := p.Name.Get()
	delete(m.names, nameKey(old))
	name := m.freeName(g.name)
	m.names[nameKey(name)] = true
	if p.Name.Set(name); name == g.name || name == old {
		return nil
	}
	return m.srv.Send(c, game.Line{Text: fmt.Sprintf("The name %s is taken, so you are %s.", g.name, name)})
}

func (m *Match) smallerTeam() (identity.Team, int) {
	var size [game.Red + 1]int
	for p := range netserver.Objects[*game.Player](m.srv) {
		size[p.Team()]++
	}
	if size[game.Red] < size[game.Blue] {
		return game.Red, size[game.Red]
	}
	return game.Blue, size[game.Blue]
}

// freeName returns wanted, with a number after it if a player has a name that reads the same.
func (m *Match) freeName(wanted string) string {
	name, letters := wanted, []rune(wanted)
	for n := 2; m.names[nameKey(name)]; n++ {
		number := fmt.Sprint(" ", n)
		name = strings.TrimSpace(string(letters[:min(len(letters), game.MaxName-len(number))])) + number
	}
	return name
}
