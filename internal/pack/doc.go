// Package pack turns Go values into MessagePack and back, safely enough for
// bytes that a peer sent. No other package touches the msgpack module.
//
// That module writes the tokens and drives the types that encode themselves.
// The walk over a value is done here, from a plan made once for each type,
// because the module's own walk bounds neither depth nor memory, truncates
// integers and leaves most maps unsorted.
//
// A struct is a map keyed by field name. A field's msgpack tag holds another
// name, or "-" to leave the field out, and then any of these options:
//
//	omitempty   leave out a zero value, or an empty slice or map
//	alias:name  also accept this name when decoding
//	noinline    keep an embedded struct under its own name
//	inline      merge an embedded struct into its parent (the default)
//
// Everything here is safe for concurrent use.
package pack
