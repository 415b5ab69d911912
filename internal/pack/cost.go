package pack

// A Cost stands for the time that a decode took, in nanoseconds of an ordinary server core,
// erring on the high side. It is counted, not timed: the same bytes and type give the same Cost.
type Cost int64

// The prices. BenchmarkCost compares them with the clock.
const (
	costCall       Cost = 300   // any decode
	costFailure    Cost = 10000 // making its error, perhaps from a panic
	costWrap       Cost = 3000  // naming a field in that error
	costToken      Cost = 12    // scanning or skipping a token
	costValue      Cost = 30    // storing a value
	costName       Cost = 30    // matching a field's name
	costAllocation Cost = 60    // with the collector's share
	costByte       Cost = 1     // each byte that is allocated, copied or hashed
	costEntry      Cost = 200   // adding to a Go map
	costKeyByte    Cost = 12    // searching a key for NaN

	// What a type's own method does is unknown. These cover one that parses its bytes once.
	costMethod      Cost = 500
	costMethodToken Cost = 250
	costMethodByte  Cost = 10
)
