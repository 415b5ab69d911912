package ws

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

// origins are path.Match patterns of "host[:port]" or "scheme://host[:port]", spelled as a
// browser spells an Origin header: in lower case, with no path and no default port.
type origins []string

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// parseOrigins fails for bad syntax. A pattern that merely matches no page is logged and left
// out, since the others still work.
func parseOrigins(patterns []string, logger *slog.Logger) (origins, error) {
	var all origins
	for _, pattern := range patterns {
		some, err := parseOrigin(strings.ToLower(strings.TrimSpace(pattern)))
		if _, syntaxErr := path.Match(pattern, ""); syntaxErr != nil {
			return nil, fmt.Errorf("origin %q: %w", pattern, syntaxErr)
		} else if err != nil {
			cmp.Or(logger, slog.Default()).Error("kagami: an origin pattern matches no page", "pattern", pattern, "err", err)
		}
		all = append(all, some...)
	}
	return all, nil
}

func parseOrigin(pattern string) (origins, error) {
	if pattern == "null" {
		return origins{""}, nil // that origin has no host
	}
	scheme, site, hasScheme := strings.Cut(pattern, "://")
	switch {
	case !hasScheme:
		scheme, site = "", pattern
	case scheme == "":
		return nil, errors.New("it has no scheme before ://")
	case scheme == "ws" || scheme == "wss":
		scheme = "http" + strings.TrimPrefix(scheme, "ws") // the page's, not the socket's
	}
	site = escapeIPv6(strings.TrimSuffix(site, "/"))
	host, port := site, ""
	if i := strings.LastIndex(site, ":"); i > strings.LastIndex(site, `\]`) {
		host, port = site[:i], site[i+1:]
	}
	if err := checkSite(site, host, port); err != nil {
		return nil, err
	}
	parsed := origins{site}
	if hasScheme {
		parsed[0] = scheme + "://" + site
	}
	for name, number := range defaultPorts {
		if matches(port, number) && (!hasScheme || matches(scheme, name)) {
			parsed = append(parsed, name+"://"+host)
		}
	}
	_, err := path.Match(parsed[0], "")
	return parsed, err
}

// escapeIPv6 keeps an address's brackets from being read as a class of characters.
func escapeIPv6(site string) string {
	inside, rest, closed := strings.Cut(site, "]")
	if inside, opened := strings.CutPrefix(inside, "["); opened && closed {
		if ip, err := netip.ParseAddr(inside); err == nil && ip.Is6() {
			return `\[` + ip.String() + `\]` + rest
		}
	}
	return site
}

// checkSite refuses what no origin can match.
func checkSite(site, host, port string) error {
	switch {
	case strings.ContainsAny(site, "/#@"):
		return errors.New("an origin has no path or user; give only the scheme, host and port")
	case strings.ContainsAny(site, ",; \t"):
		return errors.New("give each site a pattern of its own")
	case strings.ContainsFunc(site, func(r rune) bool { return r > unicode.MaxASCII }):
		return errors.New("browsers send such a name in its xn-- form; use that")
	case strings.HasPrefix(host, "."):
		return fmt.Errorf("for every subdomain, write %q", "*"+site)
	case strings.Contains(host, ":") && !strings.ContainsAny(host, "[*"):
		return errors.New(`too many colons; an IPv6 address goes in brackets, as in "[::1]:8080"`)
	case host != site && host == "":
		return errors.New(`it has no host; "*" stands for any`)
	case host != site && (port == "" || strings.ContainsFunc(port, unicode.IsLetter)):
		return fmt.Errorf("the port %q is not a number", port)
	}
	return nil
}

func matches(pattern, text string) bool {
	ok, _ := path.Match(pattern, text) // a bad pattern matches nothing
	return ok
}

// allow reports whether a request with these Origin and Host headers may connect.
func (o origins) allow(origin, host string) bool {
	if origin == "" {
		return true // not a browser
	}
	u, err := url.Parse(strings.ToLower(origin))
	if err != nil {
		return false
	}
	return strings.EqualFold(u.Host, host) || slices.ContainsFunc(o, func(pattern string) bool {
		if strings.Contains(pattern, "://") {
			return matches(pattern, u.Scheme+"://"+u.Host)
		}
		return matches(pattern, u.Host)
	})
}
