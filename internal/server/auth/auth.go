// Package auth decides whose request a request is, in the same way for every
// transport. It imports only package run.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"delibera/internal/queue/run"
)

// The ways in which a request can fail to name its tenant.
var (
	ErrNoKey       = errors.New("send a valid API key as \"Authorization: Bearer KEY\"")
	ErrWrongTenant = errors.New("X-Tenant-Id names a tenant other than the key's")
	ErrBadTenant   = errors.New("X-Tenant-Id is not valid")
)

// Keys are the API keys of an installation. With none, a caller is whichever tenant it names.
type Keys []key

// A key is kept as a digest, so that the time a comparison takes reveals nothing about its length.
type key struct {
	digest [sha256.Size]byte
	tenant run.Tenant
}

// ParseKeys reads "tenant:key,tenant:key". Its errors never quote the text.
func ParseKeys(text string) (Keys, error) {
	var keys Keys
	for i, pair := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, secret, _ := strings.Cut(pair, ":")
		secret = strings.TrimSpace(secret)
		tenant, err := run.ParseTenant(strings.TrimSpace(name))
		if err != nil || secret == "" || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, fmt.Errorf("entry %d is not tenant:key, with a key of ASCII characters and no spaces", i+1)
		}
		if owner := keys.owner(secret); owner != "" && owner != tenant {
			return nil, fmt.Errorf("entry %d gives another tenant's key", i+1)
		}
		keys = append(keys, key{sha256.Sum256([]byte(secret)), tenant})
	}
	// Whoever set the variable meant to require keys, so it must not be read as "no keys".
	if len(keys) == 0 && text != "" {
		return nil, errors.New("it holds no tenant:key")
	}
	return keys, nil
}

// Identify returns the tenant of a request with these Authorization and X-Tenant-Id headers. If no key is needed and no
// tenant is named, it returns the fallback.
func (k Keys) Identify(authorization, named string, fallback run.Tenant) (run.Tenant, error) {
	if len(k) == 0 {
		return claimed(named, fallback)
	}
	scheme, secret, _ := strings.Cut(authorization, " ")
	tenant := k.owner(strings.TrimSpace(secret))
	switch {
	case tenant == "" || !strings.EqualFold(scheme, "Bearer"):
		return "", ErrNoKey
	case named != "" && run.Tenant(named) != tenant:
		return "", ErrWrongTenant
	default:
		return tenant, nil
	}
}

// Tenants counts the tenants that have a key.
func (k Keys) Tenants() int {
	seen := map[run.Tenant]bool{}
	for _, key := range k {
		seen[key.tenant] = true
	}
	return len(seen)
}

func claimed(named string, fallback run.Tenant) (run.Tenant, error) {
	if named == "" {
		return fallback, nil
	}
	tenant, err := run.ParseTenant(named)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrBadTenant, err)
	}
	return tenant, nil
}

// owner returns the tenant of a secret. It compares every key, so that its timing does not reveal which one matched.
func (k Keys) owner(secret string) run.Tenant {
	digest := sha256.Sum256([]byte(secret))
	var owner run.Tenant
	for _, key := range k {
		if subtle.ConstantTimeCompare(digest[:], key.digest[:]) == 1 {
			owner = key.tenant
		}
	}
	return owner
}
