package pgvector

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	urlForm        = "postgres://user:password@host:5432/database"
)

// parse never quotes its input in an error, because in a malformed URL any part
// may be the password.
func parse(raw string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(raw), "://")
	scheme = strings.ToLower(scheme)
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the URL must be " + urlForm)
	}
	// Part of the password could otherwise be taken for the host or the database, both of which
	// a failure to connect quotes.
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return nil, errors.New("in the URL's user, password and settings, write @ / ? # as %40 %2F %3F %23")
	}
	config, err := pgxpool.ParseConfig(scheme + "://" + rest)
	if err != nil {
		return nil, errors.New("the URL has a bad port, escape, SSL mode, certificate file or other setting; the form is " + urlForm)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	return config, nil
}
