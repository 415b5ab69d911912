package frame

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/kagami/kagami/transport"
)

const (
	reasonHeader = 5
	maxReason    = reasonHeader + transport.MaxCloseText
)

// Errorf returns a close reason with formatted text.
func Errorf(reason transport.Reason, format string, args ...any) *transport.CloseError {
	return &transport.CloseError{Reason: reason, Text: fmt.Sprintf(format, args...)}
}

// AppendReason encodes a close reason, cutting its text to MaxCloseText between characters.
func AppendReason(dst []byte, e *transport.CloseError) []byte {
	text := e.Text
	if len(text) > transport.MaxCloseText {
		end := transport.MaxCloseText
		for end > transport.MaxCloseText-(utf8.UTFMax-1) && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end]
	}
	dst = append(dst, byte(e.Reason))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(e.Code))
	return append(dst, text...)
}

// ParseReason decodes a close reason. A malformed one ends the connection all the same, with ErrProtocol.
func ParseReason(b []byte) *transport.CloseError {
	if len(b) < reasonHeader || len(b) > maxReason {
		return Errorf(transport.ErrProtocol, "a close reason of %d bytes", len(b))
	}
	return &transport.CloseError{
		Reason: transport.Reason(b[0]),
		Code:   int32(binary.LittleEndian.Uint32(b[1:])),
		Text:   string(b[reasonHeader:]),
	}
}
