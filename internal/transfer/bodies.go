package transfer

import (
	"math"
	"time"

	"github.com/kagami/kagami/internal/wire"
)

// Terms are what the target needs to know of the source before it keeps a place.
type Terms struct {
	Timeout         time.Duration
	FirstID, LastID uint64 // the source's range of netIds
	// Welcome gives the source's settings, and the numbers in the payloads that the client will hold.
	Welcome *wire.Welcome
}

// Append appends the body.
func (t Terms) Append(b []byte) []byte {
	return t.Welcome.Append(wire.AppendUvarint(b, uint64(t.Timeout.Milliseconds()), t.FirstID, t.LastID))
}

// ParseTerms reads a body.
func ParseTerms(body []byte) (t Terms, err error) {
	r := wire.NewReader(body)
	t.Timeout = time.Duration(r.Below(int(wire.MaxTransferTimeout.Milliseconds())+1, "the time-out")) * time.Millisecond
	t.FirstID, t.LastID = r.Uvarint(), r.Uvarint()
	t.Welcome, err = wire.ParseWelcome(r.Rest())
	r.Fail(err)
	return t, r.Err()
}

// A Player is what the source has frozen.
type Player struct {
	Objects    []byte // a snapshot
	HasSession bool
	Session    []byte
	Scene      string // the client's, at the freeze
	Predicted  []Predicted
	Owned      []Owned
}

// A Predicted is a type that the client has said it predicts.
type Predicted struct {
	Type   int  // the source's number
	Active bool // it is predicting an object of the type
	Layout []wire.InputField
}

// An Owned is one of the objects that the connection owns.
type Owned struct {
	ID                uint64
	Player, Viewpoint bool
	Sequences         []uint64 // the counters of its owner's writes, by the source's slots
	Space             uint64   // the parent in whose space its owner moves it, or 0
}

// Append appends the body.
func (p Player) Append(b []byte) []byte {
	b = wire.AppendBytes(wire.AppendBytes(appendFlags(wire.AppendBytes(b, p.Objects), p.HasSession), p.Session), p.Scene)
	b = wire.AppendUvarint(b, uint64(len(p.Predicted)))
	for _, t := range p.Predicted {
		b = wire.AppendPredict(appendFlags(b, t.Active), t.Type, t.Layout)
	}
	for _, o := range p.Owned {
		b = appendFlags(wire.AppendUvarint(b, o.ID, o.Space), o.Player, o.Viewpoint)
		b = wire.AppendUvarint(wire.AppendUvarint(b, uint64(len(o.Sequences))), o.Sequences...)
	}
	return b
}

// ParsePlayer reads a body from a source with so many types. The result aliases it.
func ParsePlayer(body []byte, types int) (Player, error) {
	r := wire.NewReader(body)
	p := Player{Objects: r.Bytes(), HasSession: r.Byte() != 0, Session: r.Bytes(), Scene: r.Text()}
	for n := r.Below(types+1, "the number of predicted types"); n > 0 && r.Err() == nil; n-- {
		t := Predicted{Active: r.Byte() != 0}
		r.Byte() // the payload's kind
		t.Type, t.Layout = r.Predict(types)
		p.Predicted = append(p.Predicted, t)
	}
	for r.More() {
		o := Owned{ID: r.Uvarint(), Space: r.Uvarint(), Player: r.Byte() != 0, Viewpoint: r.Byte() != 0}
		for n := r.Below(wire.FirstFieldSlot+wire.MaxFields+1, "the number of slots"); n > 0 && r.Err() == nil; n-- {
			o.Sequences = append(o.Sequences, r.Uvarint())
		}
		p.Owned = append(p.Owned, o)
	}
	return p, r.Err()
}

// A Handover is the state of the connection at the commit.
type Handover struct {
	Ready, Loading               bool
	Dropped                      bool // the client does not hold the objects that it owns, or is about to drop them
	Scene                        string
	Epoch, SceneEpoch, ReadyFrom uint64
	OwedSteps                    int // the predicted steps that the freeze has held up
	// Relayed are the frames that the client may not have had, as wire.OutRelayed payloads.
	Relayed [][]byte
}

// Append appends the body.
func (h Handover) Append(b []byte) []byte {
	b = wire.AppendBytes(appendFlags(b, h.Ready, h.Loading, h.Dropped), h.Scene)
	b = wire.AppendUvarint(b, h.Epoch, h.SceneEpoch, h.ReadyFrom, uint64(h.OwedSteps))
	for _, payload := range h.Relayed {
		b = wire.AppendBytes(b, payload)
	}
	return b
}

// ParseHandover reads a body. The result aliases it.
func ParseHandover(body []byte) (Handover, error) {
	r := wire.NewReader(body)
	h := Handover{
		Ready: r.Byte() != 0, Loading: r.Byte() != 0, Dropped: r.Byte() != 0, Scene: r.Text(),
		Epoch: r.Uvarint(), SceneEpoch: r.Uvarint(), ReadyFrom: r.Uvarint(), OwedSteps: r.Below(math.MaxInt32, "the owed steps"),
	}
	for r.More() {
		payload := r.Bytes()
		if len(payload) == 0 || payload[0] != wire.OutRelayed {
			r.Failf("a payload for the client is not a relayed frame")
		}
		h.Relayed = append(h.Relayed, payload)
	}
	return h, r.Err()
}

func appendFlags(b []byte, flags ...bool) []byte {
	for _, set := range flags {
		if b = append(b, 0); set {
			b[len(b)-1] = 1
		}
	}
	return b
}
