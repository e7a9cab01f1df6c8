package config

import (
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"

	"delibera/internal/engine/council"
)

// No error in this file repeats any part of its input: a stray comma or slash
// can move a password anywhere in it.

func normalizeRedisURL(s string) string {
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		return strings.ToLower(scheme) + "://" + rest
	}
	if _, _, err := net.SplitHostPort(s); err == nil {
		return "redis://" + s
	}
	return s
}

var databasePath = regexp.MustCompile(`^/?\d*$`)

// checkRedisURL leaves the options in the query to the Redis client.
func checkRedisURL(s string) error {
	if s == "" {
		return nil
	}
	u, ok := parseURL(s)
	if !ok {
		return errors.New("give host:port or a URL such as redis://user:password@host:6379/0, " +
			"with any special characters in the password percent-encoded")
	}
	schemes := []string{"redis", "rediss", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster"}
	switch {
	case !slices.Contains(schemes, u.Scheme):
		return errors.New("the scheme must be one of " + council.Join(schemes))
	case !databasePath.MatchString(u.Path):
		return errors.New("the path must be a database number, such as /0")
	case strings.HasSuffix(u.Scheme, "+sentinel") && u.Query().Get("master_name") == "":
		return errors.New("a Sentinel URL needs ?master_name=NAME")
	}
	return nil
}

var hashTag = regexp.MustCompile(`^[^{]*\{[^}]+\}`)

// checkSlot makes sure that the keys of one script all live on one node.
func checkSlot(redisURL, keyPrefix string) error {
	scheme, _, _ := strings.Cut(redisURL, "://")
	if strings.HasSuffix(scheme, "+cluster") && !hashTag.MatchString(keyPrefix) {
		return errors.New(`a Redis Cluster needs a prefix with a hash tag, such as "{delibera}:"`)
	}
	return nil
}
