package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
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

// A connection is what matters to us in a StackExchange.Redis connection string.
type connection struct {
	hosts                          []string
	user, password                 string
	sentinelUser, sentinelPassword string
	service, database              string
	tls                            bool
}

// fromConnectionString turns "host:port,option=value,…" into a URL.
func fromConnectionString(s string) (string, error) {
	if first, _, _ := strings.Cut(s, "="); strings.Contains(first, "://") {
		return s, nil
	}
	var c connection
	for part := range strings.SplitSeq(s, ",") {
		key, value, isOption := strings.Cut(part, "=")
		key = strings.TrimSpace(key)
		if isOption {
			if err := c.set(strings.ToLower(key), strings.TrimSpace(value)); err != nil {
				return "", err
			}
		} else if key != "" {
			c.hosts = append(c.hosts, key)
		}
	}
	switch {
	case len(c.hosts) == 0:
		return "", errors.New("it names no host:port")
	case len(c.hosts) > 1 && c.service == "":
		return "", errors.New("several hosts without serviceName could be a cluster or replicas; " +
			"set DELIBERA_REDIS_URL to redis+cluster://… or to the primary")
	}
	return c.url().String(), nil
}

func (c *connection) set(option, value string) error {
	switch option {
	case "user":
		c.user = value
	case "password":
		c.password = value
	case "sentineluser":
		c.sentinelUser = value
	case "sentinelpassword":
		c.sentinelPassword = value
	case "servicename":
		c.service = value
	case "defaultdatabase":
		if _, err := strconv.ParseUint(value, 10, 31); err != nil {
			return errors.New("defaultDatabase must be a database number")
		}
		c.database = "/" + value
	case "ssl":
		tls, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			return errors.New("ssl must be true or false")
		}
		c.tls = tls
	case "abortconnect", "allowadmin", "asynctimeout", "channelprefix", "checkcertificaterevocation",
		"configchannel", "configcheckseconds", "connectretry", "connecttimeout", "highintegrity", "keepalive",
		"name", "preserveasyncorder", "protocol", "proxy", "resolvedns", "responsetimeout", "setlib", "sslhost",
		"sslprotocols", "synctimeout", "tiebreaker", "version", "writebuffer":
		// These tune the .NET client.
	default:
		// Passing over a misspelled ssl would send the password in the clear.
		return errors.New("it has an option that cannot be converted; check the spelling, or set DELIBERA_REDIS_URL")
	}
	return nil
}

func (c *connection) url() *url.URL {
	u := &url.URL{Scheme: "redis", Path: c.database}
	port := "6379"
	if c.tls {
		u.Scheme, port = "rediss", "6380"
	}
	if c.service == "" {
		u.Host, u.User = withPort(c.hosts[0], port), userinfo(c.user, c.password)
		return u
	}
	// StackExchange.Redis signs in to the sentinels as it does to the primary,
	// unless told otherwise. In a URL the userinfo is the sentinels' alone.
	const sentinelPort = "26379"
	u.Scheme += "+sentinel"
	u.Host = withPort(c.hosts[0], sentinelPort)
	u.User = userinfo(cmp.Or(c.sentinelUser, c.user), cmp.Or(c.sentinelPassword, c.password))
	query := url.Values{"master_name": {c.service}}
	for _, host := range c.hosts[1:] {
		query.Add("addr", withPort(host, sentinelPort))
	}
	if c.user != "" {
		query.Set("username", c.user)
	}
	if c.password != "" {
		query.Set("password", c.password)
	}
	u.RawQuery = query.Encode()
	return u
}

func withPort(host, port string) string {
	if _, _, err := net.SplitHostPort(host); err == nil {
		return host
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), port)
}

func userinfo(user, password string) *url.Userinfo {
	if user == "" && password == "" {
		return nil
	}
	return url.UserPassword(user, password)
}
