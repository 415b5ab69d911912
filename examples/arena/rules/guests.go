package rules

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netserver"
)

// The codes with which the arena turns a client away.
const (
	badName int32 = iota + 1
	badInput
)

// A guest is a connection's session.
type guest struct {
	name string
	chat *rate.Limiter
}

// checkName admits anybody whose credentials will do as a name.
func checkName(_ context.Context, login netserver.Login) (any, error) {
	name, err := clean(string(login.Credentials), game.MaxName)
	if err != nil {
		return nil, netserver.Refuse(badName, "Your name "+err.Error()+".")
	}
	return &guest{name: name, chat: rate.NewLimiter(rate.Every(time.Second), 5)}, nil
}

// steer needs no check of whose player p is: a command runs only for the owner.
func steer(c *netserver.Conn, p *game.Player, in game.Input) error {
	// Put this way round, the comparisons keep out NaN too.
	if math.Abs(in.X) <= 1 && math.Abs(in.Y) <= 1 && math.Abs(in.Aim) <= 2*math.Pi {
		p.Input = in
	} else {
		c.Kick(badInput, "Your input is out of range.")
	}
	return nil
}

func (m *Match) chat(c *netserver.Conn, say game.Say) error {
	p, ok := c.Player().(*game.Player)
	if !ok {
		return nil
	}
	text, err := clean(say.Text, game.MaxChat)
	switch {
	case err != nil:
		return m.srv.Send(c, game.Line{Text: "Not sent: your line " + err.Error() + "."})
	case !c.Session().(*guest).chat.Allow():
		return m.srv.Send(c, game.Line{Text: "Not sent: wait a second between lines."})
	}
	return m.srv.Broadcast(game.Line{Name: p.Name.Get(), Team: p.Team(), Text: text})
}

// clean trims what a player typed, or says why it is not fit to show to others.
func clean(text string, limit int) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New("is empty")
	case !utf8.ValidString(text):
		return "", errors.New("is not UTF-8")
	case utf8.RuneCountInString(text) > limit:
		return "", fmt.Errorf("is longer than %d characters", limit)
	case strings.ContainsFunc(text, isControl):
		return "", errors.New("has a control character")
	}
	return text, nil
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
