package wire

// MaxRedirects bounds the redirects of one attempt to connect.
const MaxRedirects = 8

// A Redirect says where a client is to say hello, and with what.
type Redirect struct {
	Address, Route string
	Credentials    []byte
}

// Append appends the payload.
func (d Redirect) Append(b []byte) []byte {
	return AppendBytes(AppendBytes(AppendBytes(append(b, OutRedirect), d.Address), d.Route), d.Credentials)
}

// ParseRedirect reads what follows the payload's kind. The credentials alias it.
func ParseRedirect(body []byte) (Redirect, error) {
	r := NewReader(body)
	d := Redirect{Address: r.Text(), Route: r.Text(), Credentials: r.Bytes()}
	if max(len(d.Address), len(d.Route), len(d.Credentials)) > MaxPlaceBytes {
		r.Failf("a redirect's address, route or credentials are over %d bytes", MaxPlaceBytes)
	}
	return d, r.Err()
}
