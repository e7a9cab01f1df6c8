package store

import (
	"context"
	"strings"
)

// A Server is what Redis reports about itself. A field is empty if Redis refused to report it.
type Server struct {
	Version        string
	EvictionPolicy string
	AppendOnly     string // "yes" or "no"
	AppendFsync    string
	// CannotWait is set if the server has a replica and refuses the command that waits for it.
	CannotWait bool
}

// Server asks Redis about the settings that decide what it can lose.
func (db *DB) Server(ctx context.Context) Server {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	primary, err := db.primary(ctx)
	if err != nil {
		return Server{}
	}
	// INFO comes first because hosted servers often forbid CONFIG.
	info := InfoFields(primary.Info(ctx).Val())
	return Server{
		Version:        info["redis_version"],
		EvictionPolicy: info["maxmemory_policy"],
		AppendOnly:     map[string]string{"0": "no", "1": "yes"}[info["aof_enabled"]],
		AppendFsync:    primary.ConfigGet(ctx, "appendfsync").Val()["appendfsync"],
		CannotWait:     info["slave0"] != "" && forbidden(primary.Do(ctx, "WAIT", 0, 1).Err()),
	}
}

// InfoFields reads a reply to INFO, by the names of its fields.
func InfoFields(reply string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(reply) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

// Warnings name the settings under which accepted work can vanish.
func (s Server) Warnings() []string {
	var warnings []string
	if s.EvictionPolicy != "" && s.EvictionPolicy != "noeviction" {
		warnings = append(warnings, "Redis may evict debates when it is full: set maxmemory-policy to noeviction, not "+s.EvictionPolicy)
	}
	if s.AppendOnly == "no" {
		warnings = append(warnings, "a restart of Redis loses debates since its last snapshot: set appendonly to yes")
	}
	if s.CannotWait {
		warnings = append(warnings, "a failover of Redis can lose debates that were just accepted: add +wait to the ACL of Delibera's user")
	}
	return warnings
}
