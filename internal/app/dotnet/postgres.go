package dotnet

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

var (
	errPostgresForm = errors.New("the URL must be postgres://user:password@host:5432/database or Host=…;Port=…;Database=…;Username=…;Password=…")
	postgresScheme  = regexp.MustCompile(`(?i)^postgres(ql)?://`)
	// npgsqlSetting matches name=value. The value may be in quotes, within which a
	// doubled quote stands for one.
	npgsqlSetting = regexp.MustCompile(`^([A-Za-z ]+)=\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[^;"'\s][^;]*|)\s*(?:;[;\s]*|$)`)
)

// PostgresURL turns an Npgsql connection string into a postgres:// URL, and returns
// such a URL unchanged.
func PostgresURL(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	if postgresScheme.MatchString(raw) {
		return raw, nil
	}
	query := url.Values{}
	hasHost := false
	for n := 1; raw != ""; n++ {
		setting := npgsqlSetting.FindStringSubmatch(raw)
		if setting == nil {
			return "", errPostgresForm
		}
		raw = raw[len(setting[0]):]
		keyword, known := libpqKeywords[strings.ToLower(strings.ReplaceAll(setting[1], " ", ""))]
		value := unquote(strings.TrimSpace(setting[2]))
		switch {
		case !known:
			return "", fmt.Errorf("setting %d of the connection string is not supported; a postgres:// URL takes more", n)
		case keyword == "" || value == "":
		case keyword == "sslmode":
			query.Set(keyword, strings.NewReplacer("verifyca", "verify-ca", "verifyfull", "verify-full").Replace(strings.ToLower(value)))
		case keyword == "host":
			// Settings separated by spaces would all be read as the host, password included.
			hasHost = !strings.ContainsAny(value, "= ")
			if host, port, err := net.SplitHostPort(value); err == nil {
				value = host
				query.Set("port", port)
			}
			query.Set(keyword, value)
		case keyword != "password" && strings.Contains(value, "="):
			return "", fmt.Errorf("setting %d of the connection string lacks its semicolon", n)
		default:
			query.Set(keyword, value)
		}
	}
	if !hasHost {
		return "", errPostgresForm
	}
	// libpq does not read + as a space.
	return "postgres:///?" + strings.ReplaceAll(query.Encode(), "+", "%20"), nil
}

func unquote(value string) string {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return value
	}
	quote := value[:1]
	return strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
}

// libpqKeywords has libpq's name for each setting, by Npgsql's in lower case and without spaces.
var libpqKeywords = map[string]string{
	"host": "host", "server": "host", "port": "port",
	"database": "dbname", "db": "dbname",
	"username": "user", "userid": "user", "user": "user", "uid": "user",
	"password": "password", "pwd": "password", "psw": "password",
	"sslmode": "sslmode", "rootcertificate": "sslrootcert",
	"searchpath": "search_path", "applicationname": "application_name", "timeout": "connect_timeout",
	"maximumpoolsize": "pool_max_conns", "maxpoolsize": "pool_max_conns",
	// These only tune Npgsql.
	"pooling": "", "minimumpoolsize": "", "minpoolsize": "", "commandtimeout": "", "keepalive": "",
	"includeerrordetail": "", "trustservercertificate": "",
}
