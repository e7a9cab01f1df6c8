package dotnet

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// A connection is what matters to us in a StackExchange.Redis connection string.
type connection struct {
	hosts                          []string
	user, password                 string
	sentinelUser, sentinelPassword string
	service, database              string
	tls                            bool
}

// redisURL turns "host:port,option=value,…" into a URL.
func redisURL(s string) (string, error) {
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
		// Ignoring a misspelled ssl would send the password in the clear.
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
