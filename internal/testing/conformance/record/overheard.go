package record

import (
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/transport"
)

// A Packet is a payload that a server has sent to one of its clients.
type Packet struct {
	At      time.Duration
	Channel transport.Channel
	Payload []byte
}

// Overheard adds a recording to those in a folder, in which the client gets what was sent to
// another and does nothing itself. It returns the events of the client's callbacks and links.
func Overheard(dir, name, about string, timeline bool, packets []Packet) (events []script.Item, err error) {
	names, err := script.Names(dir)
	if err != nil {
		return nil, err
	}
	err = write(dir, names, []scenario{{name, about, func(c *script.Config) { c.Timeline = timeline }, func(s *session) {
		s.do("connect", []string{byHand})
		var actions []script.Item
		for i, p := range packets {
			s.now = max(s.now, p.At) + time.Duration(s.IntN(200))*time.Microsecond
			actions = append(actions, script.Item{"receive", 0, p.Channel, script.Hex(p.Payload), script.MicrosOf(s.now)})
			if i+1 == len(packets) || packets[i+1].At != p.At {
				s.now += time.Duration(s.IntN(9000)) * time.Microsecond
				s.step(append(actions, script.Item{"tick"}, script.Item{"look"})...)
				actions = nil
			}
		}
		s.end(0, transport.ErrShutdown)
		events = s.heard
		s.await("disconnect", transport.ErrShutdown)
	}}})
	return events, err
}
