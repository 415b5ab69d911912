package netserver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A checkedPlayer is one that the target has decoded, and is ready to run.
type checkedPlayer struct {
	transfer.Player
	batch    *save.Batch
	ids      []uint64
	session  any
	steppers map[*state.Type]*stepper
}

// checkPlayer does all of an import that can fail, and spawns nothing.
func (s *Server) checkPlayer(r *reservation, body []byte) (_ *checkedPlayer, err error) {
	if r.client == nil {
		return nil, errors.New("the client has not dialled it")
	}
	p := &checkedPlayer{steppers: map[*state.Type]*stepper{}}
	if p.Player, err = transfer.ParsePlayer(body, len(r.terms.Welcome.Types)); err != nil {
		return nil, err
	}
	snapshot, err := save.Parse(p.Objects)
	if err != nil {
		return nil, err
	}
	if p.batch, err = s.saves.Prepare(snapshot, s.saves.Arrivals); err != nil {
		return nil, err
	}
	s.saves.TakeIDs(p.batch) // the game may spawn before the commit, which must not fail
	p.ids = snapshot.IDs()
	slices.Sort(p.ids)
	for _, o := range p.Owned {
		if _, found := slices.BinarySearch(p.ids, o.ID); !found {
			return nil, fmt.Errorf("the connection owns object %d, which has not come with it", o.ID)
		}
	}
	if err := s.bindSteps(p, r.terms.Welcome); err != nil {
		return nil, err
	}
	if p.HasSession {
		p.session, err = s.importSession(p.Session)
	}
	return p, err
}

func (s *Server) bindSteps(p *checkedPlayer, source *wire.Welcome) error {
	for _, declared := range p.Predicted {
		name := source.Types[declared.Type].Name
		t := s.catalog.TypeNamed(name)
		switch bind := s.predictions.steps[t]; {
		case bind != nil:
			step, err := bind(declared.Layout)
			if err != nil {
				return err
			}
			step.layout, step.carried, p.steppers[t] = declared.Layout, true, step
		case declared.Active:
			return fmt.Errorf("the client is predicting a %s, for which the target has no step: call Predict there too", name)
		}
	}
	return nil
}

func (s *Server) importSession(exported []byte) (session any, err error) {
	switch hook := s.config.ImportSession; {
	case hook == nil:
		return nil, errors.New("the connection has a session, and the target has no Config.ImportSession")
	case panics.Contain(s.config.Logger, func() { session, err = hook(exported) }) != nil:
		s.stats.Panics++
		return nil, errors.New("its Config.ImportSession panicked")
	}
	return session, err
}

// An arrival is what a connection keeps from the commit of its transfer, until the target has had
// all that the client made for the source.
type arrival struct {
	*transfer.Translator
	ticket     wire.Ticket
	relayed    [][]byte
	inputBytes int // the source's limit
	deadline   time.Time
}

var errNeverArrived = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the client of a transfer never arrived"}

// arrive runs a checked player, on a new connection.
func (s *Server) arrive(r *reservation, body []byte) error {
	p, now := r.player, s.probe.Now()
	handover, err := transfer.ParseHandover(body)
	if err != nil {
		return err
	}
	handles, _, err := s.saves.Insert(p.batch, 0)
	if err != nil {
		return err
	}
	s.transfers.release(s, r, nil)
	r.client.Session = p.session
	c := s.newConn(r.client)
	c.resume, c.arrival = r.resume, &arrival{
		Translator: transfer.NewTranslator(r.terms.Welcome, &s.welcome), ticket: r.ticket, relayed: handover.Relayed,
		inputBytes: r.terms.Welcome.InputBytes, deadline: now.Add(max(r.terms.Timeout, s.config.ResumeWindow)),
	}
	s.tickets.adopt(c, r.ticket)
	held := p.ids
	if handover.Dropped {
		held = nil
	}
	s.replicator.Arrive(&c.peer, held, handover.Scene, handover.Epoch, handover.SceneEpoch)
	s.transfers.arrived = append(s.transfers.arrived, c)
	s.stats.TransfersIn++
	c.sendRelayed()

	c.scene, c.readyFrom = handover.Scene, handover.ReadyFrom
	c.setReady(handover.Ready)
	c.loading, c.joined = handover.Loading, slices.ContainsFunc(p.Owned, func(o transfer.Owned) bool { return o.Player })
	if len(p.Predicted) > 0 {
		c.startPredictor()
		c.predictor.steppers, c.predictor.stale = p.steppers, true
	}
	c.seat(&p.Player, handover.OwedSteps, func(t *state.Type, slot int) (int, bool) { return c.arrival.Slot(t.Name, uint64(slot)) })
	if s.scene != "" && s.scene != c.scene {
		_ = s.ChangeScene(c, s.scene) // c is open
	}
	c.announceArrival(handles)
	return nil
}

func (c *Conn) announceArrival(handles []int32) {
	s := c.server
	for _, callback := range s.callbacks.onConnect {
		c.run(func() { callback(c) })
	}
	c.run(func() { panics.Each(s.config.Logger, handles, s.dispatchOwner) })
	for _, callback := range s.transfers.onArrive {
		c.run(func() { callback(c) })
	}
	c.run(c.dispatchReady)
}

func (c *Conn) sendRelayed() {
	for _, payload := range c.arrival.relayed {
		c.server.output.senders[0].sendReliable(c, payload)
	}
}

// answerHello starts a link on which c's client has said hello again.
func (c *Conn) answerHello(client *handshake.Client) {
	s, r := c.server, c.resume
	if a := c.arrival; a != nil && client.Hello.Ticket == a.ticket {
		s.greet(c.link, r.nextTicket)
		c.sendRelayed()
		return
	}
	s.output.senders[0].sendReliable(c, wire.Resumed{Ticket: s.tickets.issue(c), Received: r.received}.Append(nil))
}

// noteArrived follows each input of an arriving client. The first voids the transfer's ticket.
func (c *Conn) noteArrived() {
	if a, s := c.arrival, c.server; a.ticket.Valid() {
		if a.relayed = nil; c.resume.ticket == a.ticket { // there is no next ticket to have replaced it
			s.tickets.confirm(c)
			c.resume = nil
		}
		a.ticket = wire.Ticket{}
	}
}

// inputLimit returns the size of the largest input that c may send.
func (c *Conn) inputLimit() int {
	if limit := c.server.config.Limits.MessageBytes; c.arrival == nil || c.arrival.inputBytes < limit {
		return limit
	}
	return c.arrival.inputBytes
}

// dispatchHeld is dispatch for a reliable payload of an arriving client. Those before InSwitched
// were made for the source, whose stamps mean nothing here.
func (c *Conn) dispatchHeld(packet transport.Packet) error {
	a, r := c.arrival, wire.NewReader(packet.Payload)
	switch kind := r.Byte(); kind {
	case wire.InSwitched:
		c.arrival = nil
		return r.End()
	case wire.InCall:
		if a.Stamped() {
			r.Stamp()
		}
		if call := r.Call(); r.End() == nil {
			return c.handleHeldCall(call)
		}
	case wire.InWrites:
		if writes := a.Writes(&r, c.server.typeNameOf); r.Err() == nil {
			return c.handleWrites(wire.NewReader(writes))
		}
	case wire.InInput:
		if a.Stamped() {
			r.Stamp()
		}
		return c.handleClaimedInput(r, claim{})
	case wire.InPredict: // the client says it again, in this server's numbers
	default:
		return c.dispatchOwn(packet)
	}
	return r.Err()
}

func (c *Conn) handleHeldCall(call wire.Call) error {
	s := c.server
	number, known := c.arrival.Message(call.Message)
	if known {
		call.Message = number
		return c.handleClaimedCall(call, claim{})
	}
	if c.drop("a call that was made for the source of a transfer", 0, dropNoHandler); call.Form == wire.FormRequest {
		s.queueReplies()
		s.replicator.QueueReply(&c.peer, nil, failureCall(call.Target, errors.New("the server does not know the request")))
	}
	return nil
}

func (s *Server) typeNameOf(id uint64) string {
	if h, spawned := s.objects.ByID(id); spawned {
		return s.objects.Entries[h].Type.Name
	}
	return ""
}
