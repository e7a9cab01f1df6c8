package pgvector

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	forms          = "postgres://user:password@host:5432/database or Host=…;Port=…;Database=…;Username=…;Password=…"
)

// dotnetSetting is a name and a value, which quotes may wrap. In them a doubled quote is one.
var dotnetSetting = regexp.MustCompile(`^([A-Za-z ]+)=\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[^;"'\s][^;]*|)\s*(?:;[;\s]*|$)`)

// parse quotes nothing of its input in an error: in a string that is
// malformed, any part may be the password.
func parse(raw string) (*pgxpool.Config, error) {
	raw = strings.TrimSpace(raw)
	var err error
	scheme, rest, _ := strings.Cut(raw, "://")
	switch scheme = strings.ToLower(scheme); scheme {
	case "postgres", "postgresql":
		raw, err = scheme+"://"+rest, checkEscaped(rest)
	default:
		raw, err = fromDotnet(raw)
	}
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(raw)
	if err != nil {
		return nil, errors.New("the URL has a bad port, escape, SSL mode, certificate file or other setting; the form is " + forms)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	return config, nil
}

// checkEscaped refuses a URL in which part of the password could be taken for
// the host or the database, both of which a failure to connect quotes.
func checkEscaped(afterScheme string) error {
	if at := strings.LastIndex(afterScheme, "@"); at >= 0 && strings.ContainsAny(afterScheme[:at], "@/?#") {
		return errors.New("in the URL's user, password and settings, write @ / ? # as %40 %2F %3F %23")
	}
	return nil
}

// fromDotnet turns an Npgsql connection string into libpq's keyword form.
func fromDotnet(raw string) (string, error) {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	set := func(keyword, value string) { fmt.Fprintf(&out, "%s='%s' ", keyword, escape.Replace(value)) }
	hasHost := false
	for n := 1; raw != ""; n++ {
		setting := dotnetSetting.FindStringSubmatch(raw)
		if setting == nil {
			return "", errors.New("the URL must be " + forms)
		}
		raw = raw[len(setting[0]):]
		keyword, known := libpqKeyword(setting[1])
		value := unquote(strings.TrimSpace(setting[2]))
		switch {
		case !known:
			return "", fmt.Errorf("setting %d of the connection string is not supported; a postgres:// URL takes more", n)
		case keyword == "" || value == "":
		case keyword == "sslmode":
			set(keyword, strings.NewReplacer("verifyca", "verify-ca", "verifyfull", "verify-full").Replace(strings.ToLower(value)))
		case keyword == "host":
			// Settings parted by spaces would all be read as the host, password included.
			hasHost = !strings.ContainsAny(value, "= ")
			if host, port, err := net.SplitHostPort(value); err == nil {
				value = host
				set("port", port)
			}
			set(keyword, value)
		case keyword != "password" && strings.Contains(value, "="):
			return "", fmt.Errorf("setting %d of the connection string lacks its semicolon", n)
		default:
			set(keyword, value)
		}
	}
	if !hasHost {
		return "", errors.New("the URL must be " + forms)
	}
	return out.String(), nil
}

func unquote(value string) string {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return value
	}
	quote := value[:1]
	return strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
}

// libpqKeyword is empty for a setting that only tunes Npgsql.
func libpqKeyword(name string) (keyword string, known bool) {
	switch name = strings.ToLower(strings.ReplaceAll(name, " ", "")); name {
	case "host", "server":
		return "host", true
	case "port", "sslmode":
		return name, true
	case "database", "db":
		return "dbname", true
	case "username", "userid", "user", "uid":
		return "user", true
	case "password", "pwd", "psw":
		return "password", true
	case "rootcertificate":
		return "sslrootcert", true
	case "searchpath":
		return "search_path", true
	case "applicationname":
		return "application_name", true
	case "timeout":
		return "connect_timeout", true
	case "maximumpoolsize", "maxpoolsize":
		return "pool_max_conns", true
	case "pooling", "minimumpoolsize", "minpoolsize", "commandtimeout", "keepalive", "includeerrordetail", "trustservercertificate":
		return "", true
	default:
		return "", false
	}
}
