package transport

import "fmt"

// A Reason says why a connection closed. Test for one with errors.Is, on either side.
type Reason uint8

// The numbers travel on the wire and never change. A peer may send one that is not listed.
const (
	ErrClosed      Reason = 1  // one side hung up on purpose
	ErrShutdown    Reason = 2  // the server stopped
	ErrKicked      Reason = 3  // the game removed the client; see CloseError.Code
	ErrRefused     Reason = 4  // the game did not admit the client; see CloseError.Code
	ErrFull        Reason = 5  // the server has no room
	ErrVersion     Reason = 6  // the protocol or game versions differ
	ErrSchema      Reason = 7  // the two sides give one name different kinds
	ErrTimeout     Reason = 8  // the peer fell silent, or a handshake took too long
	ErrTooSlow     Reason = 9  // one side did not keep up with what it was sent
	ErrProtocol    Reason = 10 // malformed input
	ErrTooLarge    Reason = 11 // oversized input
	ErrTooFrequent Reason = 12 // input past the rate limit
	ErrInternal    Reason = 13 // a handler panicked
	ErrNetwork     Reason = 14 // the link broke or could not be made
	ErrTakenOver   Reason = 15 // a newer connection has taken the player
	ErrTransferred Reason = 16 // the player has moved to another server
)

var reasonTexts = [...]string{
	ErrClosed:      "connection closed",
	ErrShutdown:    "server shut down",
	ErrKicked:      "kicked",
	ErrRefused:     "refused",
	ErrFull:        "server full",
	ErrVersion:     "wrong version",
	ErrSchema:      "schema mismatch",
	ErrTimeout:     "timed out",
	ErrTooSlow:     "too slow",
	ErrProtocol:    "malformed input",
	ErrTooLarge:    "too large",
	ErrTooFrequent: "too frequent",
	ErrInternal:    "internal error",
	ErrNetwork:     "network failure",
	ErrTakenOver:   "taken over",
	ErrTransferred: "transferred",
}

func (r Reason) Error() string {
	if r == 0 || int(r) >= len(reasonTexts) {
		return fmt.Sprintf("close reason %d", uint8(r))
	}
	return reasonTexts[r]
}

// MaxCloseText is how many bytes of a CloseError's Text reach the peer.
const MaxCloseText = 512

// A CloseError tells why a connection ended. It is not modified once it is in use.
type CloseError struct {
	Reason Reason
	Code   int32  // the game's own code, for a kick or a refusal
	Text   string // detail for people; it may come from the peer
}

func (e *CloseError) Error() string {
	s := e.Reason.Error()
	if e.Code != 0 {
		s += fmt.Sprintf(" (code %d)", e.Code)
	}
	if e.Text != "" {
		s += fmt.Sprintf(": %q", e.Text)
	}
	return s
}

// Unwrap returns the Reason.
func (e *CloseError) Unwrap() error { return e.Reason }
