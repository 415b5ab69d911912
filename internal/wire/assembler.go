package wire

import "fmt"

// An Assembler joins the fragments of a server's large payloads. Its zero value is ready.
type Assembler struct{ joined []byte }

// Add takes the next payload as it arrived, and returns a whole one unless more fragments are to come.
func (a *Assembler) Add(payload []byte) (whole []byte, ok bool, err error) {
	if len(payload) == 0 || payload[0] != OutFragment && payload[0] != OutLastFragment {
		return payload, true, nil
	}
	if len(a.joined)+len(payload)-1 > MaxFrameBytes {
		return nil, false, fmt.Errorf("%w: a frame of over %d bytes", ErrTooLarge, MaxFrameBytes)
	}
	if a.joined = append(a.joined, payload[1:]...); payload[0] == OutFragment {
		return nil, false, nil
	}
	whole, a.joined = a.joined, nil
	return whole, true, nil
}
