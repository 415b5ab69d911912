package rules

import (
	"errors"
	"fmt"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netserver"
)

// relayChat takes a line as a request, whose reply tells the page whether to keep what was typed,
// or as a plain message.
func (m *Match) relayChat() {
	netserver.HandleRequest(m.srv, func(c *netserver.Conn, say game.Say, reply func(game.Said, error)) {
		reply(game.Said{}, m.say(c, say.Text))
	})
	netserver.Handle(m.srv, func(c *netserver.Conn, say game.Say) error {
		if err := m.say(c, say.Text); err != nil {
			return m.srv.Send(c, game.Line{Text: "Not sent: " + err.Error() + "."})
		}
		return nil
	})
}

func (m *Match) say(c *netserver.Conn, text string) error {
	p, playing := c.Player().(*game.Player)
	text, err := clean(text, game.MaxChat)
	switch {
	case !playing:
		return errors.New("you have not joined yet")
	case err != nil:
		return fmt.Errorf("your line %w", err)
	case !c.Session().(*guest).chat.Allow():
		return errors.New("wait a second between lines")
	}
	return m.srv.Broadcast(game.Line{Name: p.Name.Get(), Team: p.Team(), Text: text})
}
