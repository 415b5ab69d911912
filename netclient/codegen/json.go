package codegen

import (
	"encoding/json"

	"github.com/kagami/kagami/message"
)

// JSON describes a schema in the format of docs/clients.md: its types and messages, and the shape
// of every value. An error names each type that cannot be described, and what to do about it.
func JSON(s *message.Schema, opts ...Option) ([]byte, error) {
	m, err := describe(s, opts)
	if err != nil {
		return nil, err
	}
	b, err := json.MarshalIndent(m, "", "  ")
	return append(b, '\n'), err
}
