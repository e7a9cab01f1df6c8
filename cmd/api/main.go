// Command api serves the HTTP API. With no Redis address it also runs a Redis
// and a worker in its own process.
package main

import (
	"os"

	"delibera/internal/app"
)

func main() { os.Exit(app.Main(app.RunAPI)) }
