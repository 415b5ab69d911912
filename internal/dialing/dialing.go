// Package dialing holds the test by which every client keeps a session from dropping TLS.
package dialing

import "github.com/kagami/kagami/transport"

// IsPlain reports whether a dialer does not encrypt, or does not say.
func IsPlain(dialer transport.Dialer) bool {
	reporter, ok := dialer.(transport.EncryptionReporter)
	return !ok || !reporter.Encrypted()
}
