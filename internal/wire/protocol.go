// Package wire holds what server and client must agree on byte for byte.
// docs/wire.md describes the same format in prose.
package wire

// Version is the protocol version that this build speaks.
const Version = 1

// The first byte of a payload from the client.
const (
	InHello  = 1
	InReady  = 2
	InAck    = 3
	InCall   = 4
	InWrites = 5
	// InUnreliableCall is InCall on the unreliable channel. A resume does not count or repeat it.
	InUnreliableCall = 6
	InAnswer         = 7  // to a challenge
	InPredict        = 8  // the client predicts a type, with inputs of a layout
	InInput          = 9  // one tick's inputs of all that it predicts
	InFollow         = 10 // the target of a transfer has welcomed it, and it holds its payloads from here on
	InStay           = 11 // it cannot follow
	InSwitched       = 12 // to the target: the payloads before this one were made for the source
)

// The first byte of a payload from the server.
const (
	OutWelcome      = 1
	OutFrame        = 2 // the frame of the tick after the previous frame's
	OutFrameAt      = 3 // a frame that names its tick
	OutFragment     = 4 // a piece of a payload that is too large to travel whole
	OutLastFragment = 5
	OutCalls        = 6  // calls on the unreliable channel
	OutChallenge    = 7  // a question from the server's login
	OutResumed      = 8  // the answer to a hello with a ticket
	OutCatchUp      = 9  // a frame that names its tick, and may spawn objects that the client holds
	OutRelayed      = 10 // one of the last frames of a transfer's source, as the target passes it on
	OutRedirect     = 11 // in place of the welcome: the client is to log in elsewhere
)

// The sections that may follow a frame's shared records, in this order.
const (
	SectionNotReady = iota + 1
	SectionDespawns
	SectionSpawns
	SectionAccess
	SectionPrivate
	SectionCorrections
	SectionPlayer
	SectionCalls
	SectionRTT
	SectionReceived
	SectionPending
	SectionPrediction
	SectionTransfer

	SectionCount // one more than the highest tag
)

// Why an object is despawned.
const (
	LeftView  = 0
	Unspawned = 1
	Destroyed = 2

	DepartureBits = 2 // below the netId, in one varint
)

// Access is the set of an object's private audiences that a connection belongs to.
type Access uint8

// The private audiences. An owner is in both.
const (
	AccessOwner Access = 1 << iota
	AccessTeam
)

// The bits of a record's mask. Field i has bit FirstFieldBit+i.
const (
	MaskTransform = 1 << iota
	MaskExtras

	FirstFieldBit = 2
)

// The bits of a record's extras byte.
const (
	ExtraTeleport = 1 << iota
	ExtraLevel
	ExtraTeam
	ExtraScene
	ExtraLead
	ExtraRelation

	ExtrasKnown = 1<<iota - 1
)

// The edits of a collection.
const (
	EditClear  = 0
	EditInsert = 1
	EditSet    = 2
	EditRemove = 3
)

// A write or a correction names a slot: the transform, or field i as FirstFieldSlot+i.
const (
	TransformSlot  = 0
	FirstFieldSlot = 1
)

// The flags of an owner's transform write.
const (
	MoveTeleport = 1 << iota
	MoveQuaternion
	MoveCompact
	MoveTimed // it ends with a u16 MoveTime
)

// Limits that are part of the protocol.
const (
	FragmentBytes  = 256 << 10 // a larger payload from the server is cut into fragments
	MaxFrameBytes  = 256 << 20 // over ten million ordinary spawns
	MaxInputBytes  = 1 << 20   // the most that a server may accept in one payload
	MaxHelloBytes  = 32 << 10  // room for a fat signed token; also of a challenge or its answer
	MaxChallenges  = 16        // in one login
	MaxNameBytes   = 255       // of a type, field or message
	MaxFields      = 4096      // of one type
	MaxSchemaNames = 1 << 16   // types, or messages
	MaxItems       = 1 << 22   // of one collection
	MaxTickRate    = 1000
	MinQuantum     = 1e-6 // keeps every coordinate, counted in quanta, exact in a float64
	MaxQuantum     = 1e6
)
