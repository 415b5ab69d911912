package game

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// The serials of the questions that do not get a note with the same serial.
const (
	Refused    = -1 // fails with the code 7
	Failed     = -2 // fails with no code
	Unanswered = -3
)

// Serve adds the rules that every server of the suite has. It predicts pilots, answers questions,
// and sends each call back as it came: a message as a message, and a command as an RPC.
func Serve(s *netserver.Server) {
	echo[Note](s)
	echo[Rumour](s)
	echo[Shout](s)
	echo[Everything](s)
	netserver.HandleCommand(s, func(_ *netserver.Conn, o identity.Object, m Order) error { return s.RPC(o, m) })
	netserver.HandleCommand(s, func(_ *netserver.Conn, o identity.Object, m Rumour) error { return s.RPC(o, m) })
	netserver.HandleObserverCommand(s, func(c *netserver.Conn, o identity.Object, m Knock) error { return s.TargetRPC(c, o, m) })
	netserver.HandleRequest(s, func(_ *netserver.Conn, q Question, reply func(Note, error)) {
		switch q.Serial {
		case Refused:
			reply(Note{}, &message.Error{Code: 7, Text: "not today: 鏡"})
		case Failed:
			reply(Note{}, errors.New("out of order"))
		case Unanswered:
		default:
			reply(Note{Serial: q.Serial}, nil)
		}
	})
	netserver.Predict(s, func(p *Pilot, in Controls, dt time.Duration) { Step(p, in, dt) })
}

func echo[M any](s *netserver.Server) {
	netserver.Handle(s, func(c *netserver.Conn, m M) error { return s.Send(c, m) })
}
