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
}

// Server asks Redis about the settings that decide what it can lose.
func (db *DB) Server(ctx context.Context) Server {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	// INFO comes first because hosted servers often forbid CONFIG.
	info := map[string]string{}
	for line := range strings.Lines(db.Client.Info(ctx).Val()) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			info[name] = value
		}
	}
	return Server{
		Version:        info["redis_version"],
		EvictionPolicy: info["maxmemory_policy"],
		AppendOnly:     map[string]string{"0": "no", "1": "yes"}[info["aof_enabled"]],
		AppendFsync:    db.Client.ConfigGet(ctx, "appendfsync").Val()["appendfsync"],
	}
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
	return warnings
}
