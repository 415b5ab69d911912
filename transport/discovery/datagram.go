package discovery

import (
	"bytes"
	"encoding/json"
)

const (
	formatVersion = 1
	// datagramBytes is what a query is padded to, and so the most that an answer may take.
	datagramBytes = 1200
	maxAppBytes   = 128
	maxTokenBytes = 32 // of a nonce, or of a host's id
	// readBytes holds any datagram, since Windows fails a read that would cut one off.
	readBytes = 1 << 16
)

// A datagram is a query or, with a Game, an answer. docs/discovery.md describes it.
type datagram struct {
	Format int    `json:"kagami_discovery"`
	App    string `json:"app"`
	Nonce  string `json:"nonce"`
	Host   string `json:"host,omitempty"`
	Game   *Game  `json:"game,omitempty"`
}

func (d datagram) encode() []byte {
	d.Format = formatVersion
	b, _ := json.Marshal(d) // strings and integers cannot fail
	return b
}

func padded(query []byte) []byte {
	return append(query, bytes.Repeat([]byte{' '}, datagramBytes-len(query))...)
}

// decode reports false for all but a datagram of this format and app.
func decode(b []byte, app string) (d datagram, ok bool) {
	ok = len(b) <= datagramBytes && json.Unmarshal(b, &d) == nil
	return d, ok && d.Format == formatVersion && d.App == app && max(len(d.Nonce), len(d.Host)) <= maxTokenBytes
}
