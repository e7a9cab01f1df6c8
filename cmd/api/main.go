// Command api serves the HTTP API. With no Redis address it also runs a Redis
// and a worker in its own process.
package main

import (
	"os"

	"delibera/internal/app"
	"delibera/internal/app/apiserver"
)

func main() { os.Exit(app.Main(apiserver.Run)) }
