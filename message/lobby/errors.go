package lobby

import "fmt"

// A Reason says why a request to a lobby failed. Test for one with errors.Is.
type Reason int32

// The numbers travel as the Code of a failed request, a refusal or a kick, and never change.
// Those from -1,000 to -1,099 are kept for this package.
const (
	ErrNotFound     Reason = -1000 // no room or party has that id or code
	ErrFull         Reason = -1001 // the room or the party has too few free seats
	ErrLocked       Reason = -1002 // the room is locked
	ErrTooManyRooms Reason = -1003 // the server has all the rooms that it may
	ErrTooManySeats Reason = -1004 // a user or an address has all the seats that it may
	ErrTooFrequent  Reason = -1005 // too many requests, or too many wrong codes
	ErrInvalid      Reason = -1006 // the options or the filter are out of range
	ErrInternal     Reason = -1007 // the game failed to set the room up
	ErrNoSeat       Reason = -1008 // the seat has expired or was given up, or its room has gone
	ErrReplaced     Reason = -1009 // the user has come back to the seat on another connection
	ErrNotReady     Reason = -1010 // the player did not ready up in time
	ErrUnavailable  Reason = -1011 // in a cluster: the room's node does not answer, or no node takes new rooms
)

var reasonTexts = map[Reason]string{
	ErrNotFound:     "not found",
	ErrFull:         "full",
	ErrLocked:       "locked",
	ErrTooManyRooms: "too many rooms",
	ErrTooManySeats: "too many seats",
	ErrTooFrequent:  "too frequent",
	ErrInvalid:      "invalid request",
	ErrInternal:     "internal error",
	ErrNoSeat:       "no seat",
	ErrReplaced:     "replaced",
	ErrNotReady:     "not ready in time",
	ErrUnavailable:  "unavailable",
}

func (r Reason) Error() string {
	if text, ok := reasonTexts[r]; ok {
		return text
	}
	return fmt.Sprintf("lobby reason %d", int32(r))
}
