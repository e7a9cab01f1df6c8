package store

import (
	"embed"

	"github.com/redis/go-redis/v9"
)

// A Script is a Lua script, with a name for error messages.
type Script struct {
	Name string
	*redis.Script
}

// ScriptLoader returns a function that loads lua/NAME.lua. Redis scripts cannot import
// each other, so each gets the header and the shared files in front of it.
func ScriptLoader(files embed.FS, header string, shared ...string) func(name string) Script {
	source := func(name string) string {
		text, err := files.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err) // the files are compiled in
		}
		return string(text)
	}
	for _, name := range shared {
		header += source(name)
	}
	return func(name string) Script { return Script{name, redis.NewScript(header + source(name))} }
}
